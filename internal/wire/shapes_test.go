package wire_test

import (
	"bytes"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func TestModelStaysWithItsProvider(t *testing.T) {
	for _, tc := range []struct {
		from, to transcript.API
		kept     bool
	}{
		{"anthropic", "anthropic", true},
		{"anthropic", "chat", false},
		{"anthropic", "responses", false},
		{"chat", "anthropic", false},
		{"chat", "responses", true},
	} {
		from := must(wire.Split(tc.from, []byte(`{"model":"mine","messages":[{"role":"user","content":"hi"}]}`)))
		body := must(wire.Convert(tc.to, viewOf(tc.from, from.Messages), wire.Options{From: from}))
		if got := gjson.GetBytes(body, "model").Str; (got == "mine") != tc.kept {
			t.Errorf("%s to %s: got model %q, want kept = %v", tc.from, tc.to, got, tc.kept)
		}
	}
}

func TestBoundThinkingGoesWhenItsPromptIsUnknown(t *testing.T) {
	view := viewOf("anthropic", lines(`
{"role":"user","content":"hi"}
{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"text","text":"yes"}]}
{"role":"user","content":"go on"}`))
	for model, want := range map[string]bool{"claude-opus-5-6": false, "claude-sonnet-4-5": true} {
		body := must(wire.Convert("anthropic", view, wire.Options{Model: model}))
		if got := bytes.Contains(body, []byte("signature")); got != want {
			t.Errorf("%s: got thinking = %v, want %v", model, got, want)
		}
	}
}

func TestHostedToolCarriesAnIDOnlyIfItIsAnsweredApart(t *testing.T) {
	for _, tc := range []struct {
		api           transcript.API
		message, want string
	}{
		{"anthropic", `{"role":"assistant","content":[{"type":"server_tool_use","id":"a","name":"web_search","input":{}}]}`, "a"},
		{"anthropic", `{"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"a","content":[]}]}`, "a"},
		{"responses", `{"type":"computer_call","id":"cu","call_id":"a"}`, "a"},
		{"responses", `{"type":"computer_call_output","call_id":"a"}`, "a"},
		{"responses", `{"type":"mcp_approval_request","id":"a"}`, "a"},
		{"responses", `{"type":"mcp_approval_response","id":"b","approval_request_id":"a"}`, "a"},
		{"responses", `{"type":"mcp_call","id":"b","approval_request_id":"a"}`, ""},
		{"responses", `{"type":"web_search_call","id":"a"}`, ""},
	} {
		if got := must(wire.Decode(tc.api, []byte(tc.message))).Events[0]; got.Kind != transcript.Other || got.CallID != tc.want {
			t.Errorf("%s: got %s with id %q, want other with %q", tc.message, got.Kind, got.CallID, tc.want)
		}
	}
}

func TestScreenshotCostsAnImage(t *testing.T) {
	item := `{"type":"computer_call_output","call_id":"a","output":{"type":"computer_screenshot","image_url":"data:image/png;base64,` +
		string(bytes.Repeat([]byte("aGk9"), 50_000)) + `"}}`
	if got := must(wire.Decode("responses", []byte(item))).Events[0]; got.Images != 1 || got.OpaqueTokens > 2000 {
		t.Errorf("got %d images and %d tokens, want 1 and at most 2000", got.Images, got.OpaqueTokens)
	}
}

func TestShellOutputIsAResultThatKeepsItsShape(t *testing.T) {
	body := []byte(`{"model":"m","input":[{"role":"user","content":"go"},` +
		`{"type":"shell_call","call_id":"a","action":{"commands":["make","ls"]}},` +
		`{"type":"shell_call_output","call_id":"a","output":[` +
		`{"stdout":"built","stderr":"boom","outcome":{"type":"exit","exit_code":2}},` +
		`{"stdout":"a.go","stderr":"","outcome":{"type":"exit","exit_code":"0"}}]}]}`)
	from := must(wire.Split("responses", body))
	view := viewOf("responses", from.Messages)
	got := view[2].Entry.Events[0]
	if got.Kind != transcript.Result || got.Text != "built\nboom\na.go" || got.Outcome != transcript.Exited(2) {
		t.Fatalf("got %+v, want a result with all the output and exit 2", got)
	}
	if got := must(wire.Convert("responses", view, wire.Options{From: from})); !bytes.Equal(got, body) {
		t.Errorf("got %s, want the body as it came", got)
	}
	view[2].Swaps = []transcript.Swap{{Text: "preview"}}
	const want = `[{"stdout":"preview","stderr":"","outcome":{"type":"exit","exit_code":2}}]`
	if got := gjson.GetBytes(must(from.Splice(view)), "input.2.output").Raw; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIndentationIsNoPartOfACall(t *testing.T) {
	message := `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"sh","input":{` + "\r\n" + `    "q": "a  b"` + "\r\n" + `  }}]}`
	if got, want := must(wire.Decode("anthropic", []byte(message))).Events[0].Text, `{"q":"a  b"}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
