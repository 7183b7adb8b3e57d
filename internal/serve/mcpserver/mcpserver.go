// Package mcpserver serves the recall tools over the Model Context Protocol.
package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"unicode/utf16"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/version"
)

const (
	// Clients cut a longer reply, or move it to a file. Most count in UTF-16.
	maxReplyChars = 25_000
	maxCallBytes  = 1 << 20
)

// Server offers our tools. It is safe for concurrent use.
type Server struct {
	sdk    *mcp.Server
	reader func(context.Context) (recall.Reader, error)
}

// New makes a server that asks reader for the scope on every call. The text of
// reader's error is shown to the model.
func New(tools []recall.Tool, reader func(ctx context.Context) (recall.Reader, error)) *Server {
	self := &mcp.Implementation{Name: "unelide", Version: version.String()}
	s := &Server{
		sdk:    mcp.NewServer(self, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}),
		reader: reader,
	}
	s.sdk.AddReceivingMiddleware(refuseDiscovery)
	for _, tool := range tools {
		reads := tool.Name != notes.WriteTool && tool.Name != notes.ResetTool
		s.sdk.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: reads, IdempotentHint: reads, DestructiveHint: new(false), OpenWorldHint: new(false)},
			// Without this, Claude Code hides the tool behind its tool search.
			Meta: mcp.Meta{"anthropic/alwaysLoad": true},
		}, s.call)
	}
	return s
}

// refuseDiscovery makes clients fall back to initialize, which all of them speak.
func refuseDiscovery(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method == "server/discover" {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "use initialize"}
		}
		return next(ctx, method, req)
	}
}

// Handler serves streamable HTTP at any path. It keeps no state and leaves no
// stream open between calls. The caller checks Host, or a token.
func (s *Server) Handler() http.Handler {
	sdk := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxCallBytes, DisableLocalhostProtection: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sdk.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r.Context())))
	})
}

type (
	// requestKey holds the context of a call's HTTP request. The SDK passes on its
	// values but not its end, unless the client speaks the newest protocol.
	requestKey struct{}
	sessionKey struct{}
)

// CallSession gives the session id that the client sent with the call that ctx
// belongs to, or "". Codex sends its thread's.
func CallSession(ctx context.Context) string {
	id, _ := ctx.Value(sessionKey{}).(string)
	return id
}

// call reports a failure as a result, so that the model can read it.
func (s *Server) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if request, ok := ctx.Value(requestKey{}).(context.Context); ok {
		defer context.AfterFunc(request, cancel)()
	}
	answer, err := s.answer(context.WithValue(ctx, sessionKey{}, req.Params.Meta["threadId"]), req.Params)
	if err != nil {
		answer.Text = err.Error()
	}
	content := []mcp.Content{&mcp.TextContent{Text: answer.Text}}
	for _, m := range answer.Media {
		content = append(content, mediaContent(m))
	}
	return &mcp.CallToolResult{Content: content, IsError: err != nil}, nil
}

func (s *Server) answer(ctx context.Context, call *mcp.CallToolParamsRaw) (recall.Answer, error) {
	r, err := s.reader(ctx)
	if err != nil {
		return recall.Answer{}, err
	}
	arguments := call.Arguments
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if r.PageChars <= 0 || r.PageChars > recall.DefaultPageChars {
		r.PageChars = recall.DefaultPageChars
	}
	// A smaller page keeps its cursor and fence, which a cut reply would lose.
	for ; r.PageChars > 0; r.PageChars /= 2 {
		answer, err := r.Answer(ctx, call.Name, arguments)
		if err != nil || len(utf16.Encode([]rune(answer.Text))) < maxReplyChars {
			return answer, err
		}
	}
	return recall.Answer{}, errors.New("the answer is too long for a reply")
}
