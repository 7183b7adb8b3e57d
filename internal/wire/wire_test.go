package wire_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func TestUnchangedViewGivesTheSameBytes(t *testing.T) {
	short := must(wire.Split("responses", []byte(`{"model":"m", "input":"hi"}`)))
	for _, r := range []*wire.Request{fixture("anthropic"), fixture("chat"), short} {
		view := viewOf(r.API, r.Messages)
		if got := must(r.Splice(view)); &got[0] != &r.Body[0] {
			t.Errorf("Splice gave a copy, %s, want the body itself", got)
		}
		if got := must(wire.Convert(r.API, view, wire.Options{From: r})); !bytes.Equal(got, r.Body) {
			t.Errorf("Convert gave %s, want %s", got, r.Body)
		}
	}
}

func TestSpliceRefusesWhatItCannotDo(t *testing.T) {
	r := fixture("anthropic")
	reply := viewOf(r.API, r.Messages)[1].Entry
	for want, item := range map[string]transcript.Item{
		"no message at position 9": {Entry: reply, Position: 9},
		"cannot swap event 7":      {Entry: reply, Position: 1, Swaps: []transcript.Swap{{Event: 7}}},
		"thinking goes whole":      {Entry: reply, Position: 1, Swaps: []transcript.Swap{{Event: 0}}},
	} {
		if _, err := r.Splice(transcript.View{item}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDigestIgnoresOnlyForm(t *testing.T) {
	const mark = `"cache_control":{"type":"ephemeral"}`
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`"é"`, `[{"text":"\u00e9", "type":"text",` + mark + `}]`, true},
		{`[{"type":"tool_result","content":"x"}]`, `[{"type":"tool_result","content":[{"type":"text","text":"x"}],` + mark + `}]`, true},
		{`[{"type":"tool_use","input":{}}]`, `[{"type":"tool_use","input":{` + mark + `}}]`, false},
		{`"x"`, `"x "`, false},
		{`"x"`, `[{"type":"text","text":"x","citations":[1]}]`, false},
	} {
		a := must(wire.Decode("anthropic", []byte(`{"role":"user","content":`+c.a+`}`)))
		b := must(wire.Decode("anthropic", []byte(`{"content":`+c.b+`,"role":"user"}`)))
		if got := a.Digest == b.Digest; got != c.same {
			t.Errorf("%s and %s: same = %v, want %v", c.a, c.b, got, c.same)
		}
	}
}

func TestDetectBody(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":"hi"}]}`
	cases := map[string]transcript.API{
		`{` + hi:                          "chat",
		`{"system":"s",` + hi:             "anthropic",
		`{"model":"m","input":"hi"}`:      "responses",
		`{"messages":[{"subject":"hi"}]}`: "",
		`{"input":[1,2]}`:                 "",
		`[]`:                              "",
	}
	for _, api := range apis {
		r := fixture(api)
		cases[string(r.Body)] = api
		if got, _ := wire.Detect(r.Messages); got != api {
			t.Errorf("Detect = %q, want %q", got, api)
		}
	}
	for body, want := range cases {
		if got, ok := wire.DetectBody([]byte(body)); got != want || ok != (want != "") {
			t.Errorf("DetectBody(%.50s) = %q, %v, want %q", body, got, ok, want)
		}
	}
}

func TestBindsThinking(t *testing.T) {
	for model, want := range map[string]bool{
		"claude-fable-5-1": true, "claude-opus-5-6": true, "anthropic/claude-haiku-5.5": true, "claude-sonnet-6": true,
		"claude-fable-5": false, "claude-opus-5-20260601": false, "claude-3-5-sonnet-20241022": false, "gpt-5.5": false,
	} {
		if got := wire.ThinkingRuleOf(model) == transcript.BoundThinking; got != want {
			t.Errorf("%q binds thinking: %v, want %v", model, got, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	for _, api := range apis {
		r := fixture(api)
		for _, to := range wire.Names() {
			f.Add(must(wire.Convert(transcript.API(to), viewOf(api, r.Messages), wire.Options{From: r})))
		}
	}
	f.Add([]byte(converseHistory))
	f.Add([]byte(`{"request":{"contents":[` + geminiAsk + `,` + geminiContent("model", geminiRecall, geminiCall) + `,` + geminiContent("user", geminiResult) + `]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		wire.DetectBody(body)
		for _, format := range wire.Formats() {
			api := format.Name
			r, err := wire.SplitAt(format, "", body)
			if err != nil {
				continue
			}
			view := viewOf(api, r.Messages)
			outputs := [][]byte{r.Frame()}
			for _, kind := range []transcript.Kind{transcript.Result, transcript.Call, transcript.Message, transcript.Other} {
				outputs = append(outputs, must(r.Splice(edited(view, kind))))
			}
			for _, to := range wire.Names() {
				outputs = append(outputs, must(wire.Convert(transcript.API(to), view, wire.Options{From: r})))
			}
			for _, output := range outputs {
				if !json.Valid(output) {
					t.Fatalf("from %s: invalid JSON: %s", api, output)
				}
			}
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	text := strings.Repeat("\tif err := load(\"config.toml\"); err != nil { return err }\n", 32)
	message := rawjson.Object{}.SetText("role", "user").SetText("content", text).Raw
	messages := make([][]byte, 2<<20/len(message))
	for i := range messages {
		messages[i] = message
	}
	body := rawjson.Object{}.Set("messages", rawjson.Array(messages...)).Raw
	b.Run("wire", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			must(wire.Split("anthropic", body))
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			var request struct{ Messages []json.RawMessage }
			must(0, json.Unmarshal(body, &request))
		}
	})
}
