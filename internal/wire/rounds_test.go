package wire_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// summary gives the text and the calls of a reply.
func summary(api transcript.API, round wire.Round) (text string, calls []transcript.Event) {
	for _, item := range viewOf(api, round.Messages) {
		for _, event := range item.Entry.Events {
			switch event.Kind {
			case transcript.Message:
				text += event.Text
			case transcript.Call:
				calls = append(calls, event)
			}
		}
	}
	return text, calls
}

func take(t *testing.T, r *wire.Relay, stream bool, body []byte) (sent string, round wire.Round) {
	t.Helper()
	if !stream {
		return "", must(r.Add(body))
	}
	return must(drain(r, bytes.NewReader(body))), r.Round()
}

func TestProviderTakesRoundsBackAndClientSeesOneReply(t *testing.T) {
	frames := map[transcript.API][2]string{
		"anthropic": {"/v1/messages", `"model":"claude-opus-5-5","max_tokens":4000,"thinking":{"type":"adaptive"},"messages"`},
		"chat":      {"/v1/chat/completions", `"model":"m","messages"`},
		"responses": {"/v1/responses", `"model":"gpt-5.5","store":false,"include":["reasoning.encrypted_content"],"input"`},
	}
	recall, bash := fakeprovider.Call{Name: "history_read", Arguments: `{"ref":"é\n"}`}, fakeprovider.Call{Name: "bash"}
	for _, api := range apis {
		for _, stream := range []bool{false, true} {
			for wantCalls, last := range [][]fakeprovider.Call{{recall}, {recall, bash}} {
				script := []fakeprovider.Reply{{Thinking: "Hm.", Text: "One. ", Calls: []fakeprovider.Call{recall, recall}}, {Text: "Two. ", Calls: last}}
				provider := fakeprovider.New(fakeprovider.Config{Reply: func(*fakeprovider.Request) (reply fakeprovider.Reply) {
					reply, script = script[0], script[1:]
					return reply
				}})
				options := ""
				if stream && api == "chat" {
					options = `"stream_options":{"include_usage":true},`
				}
				request := must(wire.Split(api, fmt.Appendf(nil, `{"stream":%t,%s%s:[{"role":"user","content":"Go."}]}`, stream, options, frames[api][1])))
				schema := []byte(`{"type":"object"}`)
				request = request.With(request.Messages, wire.Tool{Name: "bash", Schema: schema}, wire.Tool{Name: "history_read", Schema: schema})
				relay, seen := newRelay(api, ours), ""
				for range 2 {
					response := httptest.NewRecorder()
					provider.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, frames[api][0], bytes.NewReader(request.Bytes())))
					if response.Code != http.StatusOK {
						t.Fatalf("%s, stream %t: refused: %s", api, stream, response.Body)
					}
					sent, round := take(t, relay, stream, response.Body.Bytes())
					_, calls := summary(api, round)
					var results []wire.Result
					for _, call := range calls {
						results = append(results, wire.Result{CallID: call.CallID, Text: "found"})
					}
					if calls[0].Text != recall.Arguments {
						t.Errorf("%s: got arguments %s, want %s", api, calls[0].Text, recall.Arguments)
					}
					seen, request = seen+sent, request.With(slices.Concat(request.Messages, round.Messages, request.Answer(results...)))
				}
				if stream {
					seen += string(relay.End("Enough."))
				} else {
					seen = string(relay.Body("Enough."))
				}

				_, reply := take(t, newRelay(api, nil), stream, []byte(seen))
				text, calls := summary(api, reply)
				log := provider.Log()
				asksForTools := strings.Contains(seen, `_reason":"tool_`)
				if text != "One. Two. Enough." || len(calls) != wantCalls || strings.Contains(seen, `"ref`) ||
					api != "responses" && asksForTools != (wantCalls > 0) {
					t.Errorf("%s: got %q and %d calls, want all text and %d calls, in\n%s", api, text, len(calls), wantCalls, seen)
				}
				if got := reply.Usage; got.Input != log[1].Usage.Prompt || got.Output != log[0].Usage.Output+log[1].Usage.Output {
					t.Errorf("%s, stream %t: got usage %+v of rounds %+v and %+v", api, stream, got, log[0].Usage, log[1].Usage)
				}
				request = request.With(append(request.Messages, request.Say("Enough."), []byte(`{"role":"user","content":"On."}`)))
				if err := fakeprovider.Check(string(api), request.Bytes()); err != nil {
					t.Errorf("%s, stream %t: %v", api, stream, err)
				}
			}
		}
	}
}

func TestUnstreamedRoundWithNothingHiddenIsTheBytesThatCame(t *testing.T) {
	for _, want := range []string{` {"content": [], "choices": [{"message": {"content": "a"}}], "output": [], "error": null}`, `{"error": {"message": "no"}}`} {
		for _, api := range apis {
			r := newRelay(api, ours)
			round := must(r.Add([]byte(want)))
			if got := string(r.Body("")); got != want || (round.Error != nil) != strings.Contains(want, `"no"`) {
				t.Errorf("%s: got %s and error %s, want %s", api, got, round.Error, want)
			}
		}
	}
}

// Such a round ends the reply, so the client sees why, even after a call of ours.
func TestARefusalInAnyFormatStopsARound(t *testing.T) {
	for api, body := range map[transcript.API]string{
		"anthropic": `{"content":[],"stop_reason":"refusal"}`,
		"chat":      `{"choices":[{"message":{"refusal":"No."},"finish_reason":"stop"}]}`,
		"responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`,
		"gemini":    `{"candidates":[{"finishReason":"SAFETY"}]}`,
		"converse":  `{"output":{"message":{"content":[]}},"stopReason":"guardrail_intervened"}`,
	} {
		if !must(newRelay(api, ours).Add([]byte(body))).Truncated {
			t.Errorf("%s: got a round that may go on, want it stopped", api)
		}
	}
}
