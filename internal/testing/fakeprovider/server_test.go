package fakeprovider

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

const (
	messagesPath  = "/v1/messages"
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"

	opus   = `"model":"claude-opus-5-6","max_tokens":9,`
	sonnet = `"model":"claude-sonnet-4-5","max_tokens":9,`
	gpt    = `"model":"gpt-5.5",`
	flow   = `"stream":true,`
)

// send takes headers as "Name: value", one to a line.
func send(s *Server, path, headers, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	for line := range strings.Lines(headers) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		r.Header.Set(name, value)
	}
	s.ServeHTTP(w, r)
	return w
}

func always(reply Reply) func(*Request) Reply { return func(*Request) Reply { return reply } }

// checkTwin sends both sides of a twin whose body follows its headers and a tab.
func checkTwin(t *testing.T, s *Server, path string, tw twin) {
	t.Helper()
	for side, want := range []string{tw.want, ""} {
		headers, body, _ := strings.Cut(tw.write(side), "\t")
		before := len(s.Rejections())
		w := send(s, path, headers, body)
		rejected := len(s.Rejections()) > before
		if rejected != (want != "") || rejected == (w.Code == http.StatusOK) || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: got %d %s, want rejection %q", tw.name, w.Code, w.Body, want)
		}
	}
}

func TestServerRefusesABadRequestAndAcceptsItsMendedTwin(t *testing.T) {
	wordy := edit(hi, "hi", strings.Repeat("four", 101))
	for path, all := range map[string][]twin{
		messagesPath: {
			{"a rule of Check", "\t" + messages(opus, hi, assistant(use), "«"+hi+"|"+user(result)+"»"), "ids were found without"},
			{"no model", "\t" + messages(`«|"model":"m",»"max_tokens":1,`, hi), "model: Field required"},
			{"no max_tokens", "\t" + messages(`"model":"m",«|"max_tokens":1,»`, hi), "max_tokens: Field required"},
			{"encoding", "«Content-Encoding: br|»\t" + messages(opus, hi), "Unsupported content encoding"},
			{"binding control", "«|Anthropic-Beta: thinking-binding-controls-2026-08-01»\t" + messages(opus+`"thinking":{"type":"adaptive","block_binding":{}},`, hi), "block_binding: Extra inputs"},
			{"binding control, thinking off", "Anthropic-Beta: thinking-binding-controls-2026-08-01\t" + messages(opus+`"thinking":{"type":"«disabled|adaptive»","block_binding":{}},`, hi), "block_binding: Extra inputs"},
			{"context editing", "«|Anthropic-Beta: a,context-management-2025-06-27»\t" + messages(opus+`"context_management":{},`, hi), "context_management: Extra inputs"},
			{"expiry", "«|Anthropic-Beta: mid-conversation-system-clear-at-2026-08-21»\t" + messages(opus, hi, `{"role":"system","content":"x","clear_at":"next_user_message"}`), "clear_at: Extra inputs"},
			{"late tool", "«|Anthropic-Beta: inline-tools-2026-09-15»\t" + messages(opus, hi, `{"role":"system","content":[{"type":"tool_addition"}]}`), "tool_addition"},
			{"sampling", "Anthropic-Version: «2026-10-21|2023-06-01»\t" + messages(opus+`"top_k":1,`, hi), "top_k: Extra inputs"},
			{"overflow", "\t" + messages(opus, wordy), "prompt is too long: 101 tokens"},
		},
		chatPath: {
			{"overflow", "\t" + messages(gpt+flow, wordy), "context_length_exceeded"},
			{"stream options", "\t" + messages(gpt+"«|"+flow+`»"stream_options":{},`, hi), "only allowed when 'stream'"},
			{"same role", "\t" + messages(gpt, system, hi, "«|"+ok+",»"+hi), "roles must alternate"},
			{"late system message", "\t" + messages(gpt, hi, ok, "«"+system+",|»"+hi), "must be at the beginning"},
		},
		responsesPath: {{"overflow", "\t" + input(gpt, wordy), "exceeds the context window"}},
	} {
		for _, tw := range all {
			checkTwin(t, New(Config{ContextTokens: 100, Alternate: true}), path, tw)
		}
	}
	s := New(Config{Key: "k"})
	checkTwin(t, s, chatPath, twin{"key", "Authorization: Bearer «x|k»\t" + messages(gpt, hi), "invalid_api_key"})
	checkTwin(t, s, messagesPath, twin{"version", "X-Api-Key: k«|\nAnthropic-Version: 2023-06-01»\t" + messages(opus, hi), "header is required"})
}

func TestStreamedResponsesOverflowInsideA200(t *testing.T) {
	s := New(Config{ContextTokens: 1})
	w := send(s, responsesPath, "", input(gpt+flow, hi, ok, hi))
	if body := w.Body.String(); w.Code != http.StatusOK || len(s.Rejections()) != 1 ||
		!strings.Contains(body, "event: response.failed") || !strings.Contains(body, "context_length_exceeded") {
		t.Errorf("got %d %s, want a rejection inside a 200", w.Code, body)
	}
}

func TestThinkingIsBoundToItsConversation(t *testing.T) {
	s := New(Config{Reply: always(Reply{Thinking: "hmm", Text: "x"})})
	think := func(all ...string) string {
		return gjson.Get(send(s, messagesPath, "", messages(opus, all...)).Body.String(), "content.0").Raw
	}
	a := think(hi)
	b := think(hi, assistant(a, text), hi)
	c := think(hi, assistant(a, text), hi, assistant(b, text), hi)
	afterEdit := think(hi, assistant(text), hi)
	three := func(a, b, c string) string {
		return messages(opus, hi, assistant(a+text), hi, assistant(b+text), hi, assistant(c+text), hi)
	}
	const bound = "bound to a different conversation"
	other := `{"role":"user","content":"other"}`
	for _, tw := range []twin{
		{"text changed", messages(sonnet, hi, assistant(edit(a, "hmm", "hm"), text), hi), "cannot be modified"},
		{"signature changed", messages(sonnet, hi, assistant(edit(a, issued, issued+"0"), text), hi), "Invalid `signature`"},
		{"two responses in a message", messages(sonnet, hi, assistant(a, text+"«,|]},"+hi+`,{"role":"assistant","content":[»`+b, text), hi), "cannot be modified"},
		{"prefix changed, not respelt", messages(opus, "«"+other+"|"+user(`{"text":"hi ","type":"text","cache_control":{"type":"ephemeral"}}`)+"»", assistant(a, text), hi), bound},
		{"only some models bind", messages("«"+opus+"|"+sonnet+"»", other, assistant(a, text), hi), bound},
		{"system changed", messages(opus+`«"system":"s",|»`, hi, assistant(a, text), hi), bound},
		{"tool added", messages(opus+`«"tools":[`+tool+`],|»`, hi, assistant(a, text), hi), bound},
		{"middle block dropped, not the oldest", three("«"+a+",|»", "«|"+b+",»", c+","), bound},
		{"block came back", three("«"+a+",|»", afterEdit+",", ""), bound},
		{"told to drop", messages(opus+`"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"«error|drop_block»"}},`, other, assistant(a, text), hi), bound},
	} {
		tw.body = "Anthropic-Beta: thinking-binding-controls-2026-08-01\t" + tw.body
		checkTwin(t, s, messagesPath, tw)
	}
}

func TestReasoningIsTiedToItsResponse(t *testing.T) {
	s := New(Config{Reply: always(Reply{Thinking: "hmm", Text: "x", Calls: []Call{{ID: "a", Name: "f"}}})})
	const fields = gpt + `"store":false,`
	items := gjson.Get(send(s, responsesPath, "", input(fields, hi)).Body.String(), "output").Array()
	reasoned, said, called := items[0].Raw, items[1].Raw, items[2].Raw
	for _, tw := range []twin{
		{"altered", input(fields, hi, edit(reasoned, issued, issued+"0"), said, called, output), "invalid_encrypted_content"},
		{"reasoning dropped", input(fields, hi, "«|"+reasoned+",»"+said, called, output), "required 'reasoning' item"},
		{"following item dropped", input(fields, hi, reasoned, "«|"+said+",»"+called, output), "required following item"},
	} {
		tw.body = "\t" + tw.body
		checkTwin(t, s, responsesPath, tw)
	}
}

func TestUsageFollowsTheCache(t *testing.T) {
	words := strings.Repeat("four", 1100)
	big, bigMarked := strings.Replace(text, `"x"`, `"`+words+`"`, 1), strings.Replace(marked, `"x"`, `"`+words+`"`, 1)
	then := func(n int) string { return messages(opus, user(big, strings.Repeat(text+",", n-1)+marked)) }
	first, said := messages(opus, user(bigMarked)), `{"role":"user","content":"`+words+`"}`
	for _, c := range []struct {
		name, path, first, second string
		read, write               int
	}{
		{"within the lookback", messagesPath, first, then(19), 1100, 19},
		{"past the lookback", messagesPath, first, then(20), 0, 1120},
		{"no mark", messagesPath, first, messages(opus, user(big)), 0, 0},
		{"top-level mark", messagesPath, first, messages(opus+`"cache_control":{"type":"ephemeral"},`, said), 1100, 0},
		{"another model", messagesPath, first, messages(sonnet, user(bigMarked)), 0, 1100},
		{"below the minimum", messagesPath, messages(opus, user(marked)), messages(opus, user(marked)), 0, 0},
		{"automatic prefix", chatPath, messages(gpt, said), messages(gpt, said, ok, hi), 1024, 0},
		{"changed prefix", responsesPath, input(gpt, said), input(gpt, system, said), 0, 0},
	} {
		s := New(Config{})
		send(s, c.path, "", c.first)
		send(s, c.path, "", c.second)
		if got := s.Log()[1]; got.Rejection != nil || got.Usage.CacheRead != c.read || got.Usage.CacheWrite != c.write {
			t.Errorf("%s: got %+v, %v; want %d read and %d written", c.name, got.Usage, got.Rejection, c.read, c.write)
		}
	}
}

var loops = map[string]func(fields string) string{
	messagesPath: func(f string) string {
		return messages(opus+f+`"system":"note","tools":[`+tool+`],`, hi, assistant(use), user(result))
	},
	chatPath: func(f string) string {
		return messages(gpt+f+`"tools":[{"type":"function","function":{"name":"f"}}],`, system, hi, calls, answer)
	},
	responsesPath: func(f string) string {
		return input(gpt+f+`"tools":[{"type":"function","name":"f"}],`, system, hi, call, output)
	},
}

func TestRequestsReadAlikeInEveryAPIAndEncoding(t *testing.T) {
	for path, body := range loops {
		var zipped bytes.Buffer
		z := gzip.NewWriter(&zipped)
		_, _ = io.WriteString(z, body(""))
		_ = z.Close()
		encoder, _ := zstd.NewWriter(nil)
		for encoding, raw := range map[string]string{"identity": body(""), "gzip": zipped.String(), "zstd": string(encoder.EncodeAll([]byte(body("")), nil))} {
			s := New(Config{})
			send(s, path, "Content-Encoding: "+encoding, raw)
			r := s.Log()[0].Request
			got, want := []any{r.System, r.Tools, r.Text(), len(r.Messages)}, []any{"note", []Tool{{Name: "f"}}, "note\nhi\nf {}", 3}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %q, want %q", path, encoding, got, want)
			}
		}
	}
}

func TestCountingNeitherRepliesNorOverflows(t *testing.T) {
	s := New(Config{ContextTokens: 1, Count: func(string) int { return 7 }})
	for path, body := range map[string]string{messagesPath + "/count_tokens": messages(`"model":"m",`, hi), responsesPath + "/input_tokens": input(gpt, hi)} {
		if got := send(s, path, "", body).Body.String(); gjson.Get(got, "input_tokens").Int() != 7 {
			t.Errorf("%s: got %s, want 7 tokens", path, got)
		}
	}
}

func TestStreamsSpellTheReplyAndEndAsScripted(t *testing.T) {
	ends := map[string]string{messagesPath: "message_stop", chatPath: "[DONE]", responsesPath: "response.completed"}
	for path, body := range loops {
		post := func(reply Reply) (int, string, error) {
			server := httptest.NewServer(New(Config{Reply: always(reply)}))
			defer server.Close()
			resp, err := server.Client().Post(server.URL+path, "application/json", strings.NewReader(body(flow)))
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			raw, err := io.ReadAll(resp.Body)
			return resp.StatusCode, string(raw), err
		}
		gaps := 0
		_, all, _ := post(Reply{Thinking: "é?", Text: "héllo", Calls: []Call{{Name: "f", Arguments: `{"a":1}`}}, Between: func(int) { gaps++ }})
		var spelt string
		for line := range strings.Lines(all) {
			for _, at := range []string{"delta", "delta.thinking", "delta.text", "delta.partial_json", "choices.0.delta.reasoning_content", "choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments"} {
				spelt += gjson.Get(strings.TrimPrefix(line, "data: "), at).Str
			}
		}
		if want := `é?héllo{"a":1}`; spelt != want || !strings.Contains(all, ends[path]) || gaps != strings.Count(all, "\n\n")-1 {
			t.Errorf("%s: got %q with %d gaps, want %q and an end in:\n%s", path, spelt, gaps, want, all)
		}
		if _, got, err := post(Reply{Text: "x", CutAfter: 2}); err == nil || strings.Count(got, "\n\n") != 2 {
			t.Errorf("%s: got %q, %v; want two events and a broken connection", path, got, err)
		}
		if _, got, _ := post(Reply{StreamError: "boom"}); !strings.Contains(got, "boom") || strings.Contains(got, ends[path]) {
			t.Errorf("%s: got %q, want an error in place of the end", path, got)
		}
		if status, got, _ := post(Reply{Status: http.StatusTooManyRequests}); status != http.StatusTooManyRequests || !strings.Contains(got, "rate_limit") {
			t.Errorf("%s: got %d %q, want a rate limit", path, status, got)
		}
	}
}

func FuzzServer(f *testing.F) {
	for _, body := range loops {
		f.Add(body(flow))
	}
	f.Fuzz(func(t *testing.T, body string) {
		s := New(Config{})
		for path := range loops {
			if w := send(s, path, "", body); w.Code >= http.StatusInternalServerError {
				t.Errorf("%s: got %d, want an answer or a refusal", path, w.Code)
			}
		}
	})
}
