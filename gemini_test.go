package unelide

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAGeminiSessionAnswersEveryCallInItsPlace(t *testing.T) {
	ctx := t.Context()
	s := must(openStore(t, filepath.Join(t.TempDir(), "store.db")).Session(ctx, "s", Gemini, Options{Budget: 4000}))
	if _, err := s.Append(ctx, say("user", "in another format")); err == nil {
		t.Error("a message without parts was taken")
	}
	must(s.Append(ctx, `{"role":"user","parts":[{"text":"find the otter"}]}`))
	must(s.Append(ctx, `{"candidates":[{"content":{"role":"model","parts":[`+
		`{"functionCall":{"name":"history_search","args":{"query":"otter"}},"thoughtSignature":"c2ln"},{"functionCall":{"id":"a","name":"look"}}]}}]}`))
	validView(t, s, Gemini) // while both calls wait
	must(s.Append(ctx, `{"role":"user","parts":[{"functionResponse":{"name":"look","response":{"output":"a river"}}}]}`))
	if err := s.Answer(ctx); err != nil {
		t.Fatal(err)
	}
	body := validView(t, s, Gemini).Body
	responses := gjson.GetBytes(body, "contents.2.parts.#.functionResponse.response.output").Array()
	if len(responses) != 2 || !strings.Contains(responses[0].Str, "otter") || responses[1].Str != "a river" {
		t.Errorf("got %s, want the search's answer and then the host's", body)
	}
}
