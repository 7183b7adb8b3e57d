package fakeprovider

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCloudsRefuseWhatTheRealOnesDo(t *testing.T) {
	const (
		invoke, converse = "/model/anthropic.claude-opus-5-6/invoke", "/model/anthropic.claude-opus-5-6/converse"
		vertex           = "/v1/projects/p/locations/l/publishers/anthropic/models/claude-opus-5-6:"
		onBedrock        = `"anthropic_version":"bedrock-2023-05-31",`
		onVertex         = `"anthropic_version":"vertex-2023-10-16",`
		hi               = `"max_tokens":9,"messages":[{"role":"user","content":"hi"}]`
		tools            = `"toolConfig":{"tools":[{"toolSpec":{"name":"t","inputSchema":{"json":{}}}}]},`
		asked            = `"messages":[{"role":"user","content":[{"text":"hi"}]}`
		called           = asked + `,{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"t","input":{}}}]}`
		answered         = called + `,{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"x"}]}}]}]`
		document         = `{"document":{"format":"pdf","name":"a","source":{"bytes":"AA=="}}}`
	)
	says := func(blocks string) string { return `"messages":[{"role":"user","content":[` + blocks + `]}]` }
	for _, c := range []struct {
		config           Config
		path, body, want string
	}{
		{Config{}, invoke, onBedrock + hi, `"end_turn"`},
		{Config{}, invoke + "-with-response-stream", onBedrock + hi, `{"bytes":"`},
		{Config{}, invoke, hi, "anthropic_version"},
		{Config{}, invoke, onBedrock + `"stream":true,` + hi, "stream: Extra"},
		{Config{AWSSecret: "s"}, invoke, onBedrock + hi, "Missing Authentication"},
		{Config{ContextTokens: 1}, converse, says(`{"text":"far too many words"}`), `{"message":"Input is too long`},
		{Config{}, vertex + "rawPredict", onVertex + hi, `"end_turn"`},
		{Config{}, vertex + "rawPredict", onVertex + `"model":"m",` + hi, "model: Extra"},
		{Config{}, vertex + "streamRawPredict", onVertex + hi, "stream: it must"},
		{Config{}, converse, tools + answered, `"stopReason":"end_turn"`},
		{Config{}, converse, answered, "toolConfig field must be defined"},
		{Config{}, converse, tools + called + `,{"role":"user","content":[{"text":"hi"}]}]`, "without `tool_result`"},
		{Config{}, converse, says(`{"type":"text","text":"hi"}`), "must set one of"},
		{Config{}, converse, says(``), "is empty"},
		{Config{}, converse, says(`{"cachePoint":{"type":"default"}}`), "nothing available to cache"},
		{Config{}, converse, says(document + "," + document), "duplicate document names"},
		{Config{Alternate: true}, converse, asked + `,{"role":"user","content":[{"text":"hi"}]}]`, "must alternate"},
	} {
		w := httptest.NewRecorder()
		New(c.config).ServeHTTP(w, httptest.NewRequest(http.MethodPost, c.path, strings.NewReader("{"+c.body+"}")))
		if !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s {%s}: got %q, want %q", c.path, c.body, w.Body, c.want)
		}
	}
}
