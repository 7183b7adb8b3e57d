package mcpserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

// newServer serves the session that each call names. say stores one, and gives its ref.
func newServer(t *testing.T) (s *Server, say func(session, text string) string) {
	t.Helper()
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	s = New(recall.Tools(), func(ctx context.Context) (recall.Reader, error) {
		if CallSession(ctx) == "" {
			return recall.Reader{}, errors.New("no session")
		}
		return recall.Reader{Store: db, Scope: store.Scope{All: true}, PageChars: 1 << 20}.Conversation(ctx, CallSession(ctx))
	})
	return s, func(session, text string) string {
		entries := storetest.Chain(session, storetest.Messages(text)...)
		if _, err := db.Append(t.Context(), transcript.Session{ID: session}, entries); err != nil {
			t.Fatal(err)
		}
		return string(entries[0].Events[0].Ref)
	}
}

func connect(t *testing.T, s *Server, over string) *mcp.ClientSession {
	t.Helper()
	var transport mcp.Transport
	if over == "http" {
		server := httptest.NewServer(s.Handler())
		t.Cleanup(server.Close)
		transport = &mcp.StreamableClientTransport{Endpoint: server.URL + "/run/1"}
	} else {
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		done := make(chan error, 1)
		go func() { done <- s.ServeStdio(t.Context(), in, out) }()
		t.Cleanup(func() {
			if err := <-done; err != nil {
				t.Error(err)
			}
		})
		transport = &mcp.IOTransport{Reader: fromServer, Writer: toServer}
	}
	c, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func call(t *testing.T, c *mcp.ClientSession, session, tool string, arguments map[string]string) (text string, failed bool) {
	t.Helper()
	res, err := c.CallTool(t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"threadId": session}, Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	return res.Content[0].(*mcp.TextContent).Text, res.IsError
}

func TestTheSDKsClientRecallsOneConversation(t *testing.T) {
	for _, over := range []string{"stdio", "http"} {
		t.Run(over, func(t *testing.T) {
			s, say := newServer(t)
			c := connect(t, s, over)
			list, err := c.ListTools(t.Context(), nil)
			if err != nil || len(list.Tools) != len(recall.Tools()) {
				t.Fatalf("got %+v, %v, want the recall tools", list, err)
			}
			for _, tool := range list.Tools {
				if !tool.Annotations.ReadOnlyHint || tool.Meta["anthropic/alwaysLoad"] != true {
					t.Errorf("got %+v, want it read-only and always loaded", tool)
				}
			}
			expect := func(session, tool, key, value, want string, wantFailed bool) {
				t.Helper()
				if got, failed := call(t, c, session, tool, map[string]string{key: value}); failed != wantFailed || !strings.Contains(got, want) {
					t.Errorf("%s %s in %q: got %q, failed %t, want %q, %t", tool, value, session, got, failed, want, wantFailed)
				}
			}
			theirs := say("b", "needle theirs")
			expect("a", "history_search", "query", "needle", "No hits", false)
			mine := say("a", "needle mine")
			expect("a", "history_search", "query", "needle", mine, false)
			expect("a", "history_read", "ref", mine, "needle mine", false)
			expect("a", "history_read", "ref", theirs, "unknown ref", true)
			expect("a", "history_search", "session", "b", "invalid argument", true)
			expect("", "history_search", "query", "needle", "no session", true)
		})
	}
}

func TestRepliesFitAndPagesLoseNothing(t *testing.T) {
	const wide, count = "🙂", 40_000
	s, say := newServer(t)
	c := connect(t, s, "stdio")
	cursor := regexp.MustCompile(`with cursor "([^"]+)"`)
	got := 0
	for arguments := (map[string]string{"ref": say("a", strings.Repeat(wide, count))}); ; {
		text, _ := call(t, c, "a", "history_read", arguments)
		if n := len(utf16.Encode([]rune(text))); n >= maxReplyChars {
			t.Errorf("a reply of %d characters, want under %d", n, maxReplyChars)
		}
		got += strings.Count(text, wide)
		m := cursor.FindStringSubmatch(text)
		if m == nil {
			break
		}
		arguments["cursor"] = m[1]
	}
	if got != count {
		t.Errorf("read %d characters, want %d", got, count)
	}
}

func TestDiscoveryIsAnUnknownMethod(t *testing.T) {
	s, _ := newServer(t)
	const version = "2026-07-28"
	for _, params := range []string{`{}`, `{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + version + `",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}}`} {
		body := `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":` + params + "}\n"
		var out strings.Builder
		if err := s.ServeStdio(t.Context(), strings.NewReader(body), &out); err != nil {
			t.Fatal(err)
		}
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if params != `{}` {
			req.Header.Set("Mcp-Protocol-Version", version)
			req.Header.Set("Mcp-Method", "server/discover")
		}
		w := httptest.NewRecorder()
		s.Handler().ServeHTTP(w, req)
		for _, got := range []string{out.String(), w.Body.String()} {
			if !strings.Contains(got, `"code":-32601`) {
				t.Errorf("params %s: got %q, want error -32601", params, got)
			}
		}
	}
}

func TestACallStopsWhenItsClientGivesUp(t *testing.T) {
	for _, over := range []string{"stdio", "http"} {
		t.Run(over, func(t *testing.T) {
			asking, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			stopped := make(chan bool, 1)
			c := connect(t, New(recall.Tools(), func(ctx context.Context) (recall.Reader, error) {
				giveUp()
				select {
				case <-ctx.Done():
				case <-time.After(time.Minute):
				}
				stopped <- ctx.Err() != nil
				return recall.Reader{}, errors.New("no answer")
			}), over)
			_, _ = c.CallTool(asking, &mcp.CallToolParams{Name: "history_search"})
			if !<-stopped {
				t.Error("the call went on after its client had left")
			}
		})
	}
}
