package realserver

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/transcript"
)

// A format has the templates of one API's JSON.
type format struct {
	name, path string
	request    string // whether to stream, and the messages
	reply      string // its text
	toolUse    string // a call's id, and its result
	text       string // where a whole reply has its text
	delta      string // and where a stream's event has a piece of it
}

var formats = []format{{
	name: "chat", path: "/v1/chat/completions",
	request: `{"model":"m","max_tokens":16,"stream":%t,"tools":[{"type":"function","function":{"name":"next_page","parameters":{"type":"object"}}}],` +
		`"messages":[{"role":"system","content":"Be brief."},%s]}`,
	reply: `{"role":"assistant","content":%s}`,
	toolUse: `{"role":"assistant","tool_calls":[{"id":%[1]q,"type":"function","function":{"name":"next_page","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":%[1]q,"content":%s}`,
	text: "choices.0.message.content", delta: "choices.0.delta.content",
}, {
	name: "messages", path: "/v1/messages",
	request: `{"model":"m","max_tokens":16,"stream":%t,"tools":[{"name":"next_page","input_schema":{"type":"object"}}],"system":"Be brief.","messages":[%s]}`,
	reply:   `{"role":"assistant","content":[{"type":"text","text":%s}]}`,
	toolUse: `{"role":"assistant","content":[{"type":"tool_use","id":%[1]q,"name":"next_page","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%s}]}`,
	text: "content.0.text", delta: "delta.text",
}, {
	name: "responses", path: "/v1/responses",
	request: `{"model":"m","max_output_tokens":16,"stream":%t,"tools":[{"type":"function","name":"next_page","parameters":{"type":"object"}}],` +
		`"instructions":"Be brief.","input":[%s]}`,
	reply: `{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`,
	toolUse: `{"type":"function_call","call_id":%[1]q,"name":"next_page","arguments":"{}"},` +
		`{"type":"function_call_output","call_id":%[1]q,"output":%s}`,
	text: "output.0.content.0.text", delta: "delta",
}}

const session = "s"

// A client holds one conversation with the server, through the proxy's transport.
type client struct {
	*testing.T
	format
	url, location string
	transport     *unelide.Transport

	messages []string
	pages    int
	refusals int // by the server, which the transport may have kept from the client
}

func newClient(t *testing.T, f format, url string, budget int) *client {
	c := &client{T: t, format: f, url: url, location: filepath.Join(t.TempDir(), "store.db")}
	store, err := unelide.Open(t.Context(), c.location)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	c.transport = &unelide.Transport{Store: store, Base: c, Options: unelide.Options{Budget: budget, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}}
	return c
}

// RoundTrip stands between the transport and the server.
func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && response.StatusCode != http.StatusOK {
		c.refusals++
	}
	return response, err
}

// readPage adds a request, a call and its result. The client writes the call
// itself, since this model's template shows it no tools. The page is full of
// digits, which cost this tokenizer more than our estimate expects.
func (c *client) readPage() {
	c.pages++
	var page strings.Builder
	for line := range 5 {
		n := c.pages*5 + line
		fmt.Fprintf(&page, "Order %d of %d crates left the warehouse at %02d:%02d, under waybill %d.\n", 4000+n, n*37%900, n%24, n*7%60, n*7919*7919)
	}
	c.messages = append(c.messages, fmt.Sprintf(`{"role":"user","content":"Read page %d."}`, c.pages),
		fmt.Sprintf(c.toolUse, fmt.Sprint("call_", c.pages), quoted(page.String())))
}

// send adds the model's reply to the history.
func (c *client) send(streamed bool) {
	c.Helper()
	body := fmt.Sprintf(c.request, streamed, strings.Join(c.messages, ","))
	request, err := http.NewRequestWithContext(c.Context(), http.MethodPost, c.url+c.path, strings.NewReader(body))
	must(c.T, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Unelide-Session": {session}}
	response, err := c.transport.RoundTrip(request)
	must(c.T, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(c.T, err)

	var text string
	for line := range strings.Lines(string(reply)) {
		if streamed {
			text += gjson.Get(strings.TrimPrefix(line, "data: "), c.delta).Str
		} else {
			text += gjson.Get(line, c.text).Str
		}
	}
	if response.StatusCode != http.StatusOK || text == "" {
		c.Fatalf("after page %d: got %s and %s, want a reply with text", c.pages, response.Status, reply)
	}
	c.messages = append(c.messages, fmt.Sprintf(c.reply, quoted(text)))
}

// finish gives the stored row of each request, with our estimate and the server's counts.
func (c *client) finish() []transcript.Request {
	must(c.T, c.transport.Store.Close())
	e, err := engine.OpenExisting(c.Context(), c.location)
	must(c.T, err)
	defer e.Close()
	rows, err := e.Store().Requests(c.Context(), "", session)
	must(c.T, err)
	for _, row := range rows {
		c.Logf("window %d: estimated %d, counted %d, cached %d", row.Window, row.ViewTokens, row.Usage.Input, row.Usage.CacheRead)
	}
	return rows
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // A string cannot fail.
	return string(data)
}
