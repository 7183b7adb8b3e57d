package guarantees

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
)

var gemini = format{
	api: unelide.Gemini,
	request: func(c call) (string, string) {
		body := fmt.Sprintf(`{"systemInstruction":{"parts":[{"text":%s}]},"tools":[{"functionDeclarations":[{"name":"shell"},{"name":"list_tickets"}]}],"contents":[%s]}`,
			quoted(c.system), strings.Join(c.messages, ","))
		method := ":generateContent"
		if c.streamed {
			method = ":streamGenerateContent?alt=sse"
		}
		// Code Assist's envelope gets the runs without thinking, which spares a set of its own.
		if !c.thinking {
			return "/v1internal" + method, `{"model":"gemini-3-pro","project":"p","request":` + body + `}`
		}
		return "/v1beta/models/gemini-3-pro" + method, body
	},
	user: func(text string) string { return `{"role":"user","parts":[{"text":` + text + `}]}` },
	results: func(results []turn) []string {
		parts := each(results, func(r turn) string {
			return fmt.Sprintf(`{"functionResponse":{"id":%q,"name":%q,"response":{"output":%s}}}`, r.callID, r.tool, quoted(r.text))
		})
		return []string{`{"role":"user","parts":[` + strings.Join(parts, ",") + `]}`}
	},
	echo:       func(reply gjson.Result) []string { return echoGemini([]gjson.Result{reply}) },
	echoStream: echoGemini,
}

func echoGemini(events []gjson.Result) []string {
	var parts []string
	for _, e := range events {
		if e.Get("response").Exists() {
			e = e.Get("response")
		}
		parts = append(parts, each(e.Get("candidates.0.content.parts").Array(), gjson.Result.String)...)
	}
	return []string{`{"role":"model","parts":[` + strings.Join(parts, ",") + `]}`}
}
