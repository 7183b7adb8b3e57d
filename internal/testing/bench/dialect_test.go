package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// A dialect has the templates of one wire format.
type dialect struct {
	name, path string
	start      string // of a body, given the prompt, up to the end of the first message
	// call and result are given an id, the tool, and then the input or the output.
	call, result string
	quotesInput  bool
	reply        string // given the tokens of input
}

const opening = `{"role":"user","content":"Fix the build."}`

var anthropic = dialect{
	name: "anthropic", path: "/v1/messages",
	start:  `{"model":"claude-opus-5-6","max_tokens":1024,"system":%s,"tools":[{"name":"Bash","input_schema":{"type":"object"}}],"messages":[` + opening,
	call:   `{"role":"assistant","content":[{"type":"tool_use","id":"toolu_%d","name":%s,"input":%s}]}`,
	result: `{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%d","content":%[3]s}]}`,
	reply:  `{"type":"message","role":"assistant","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn","usage":{"input_tokens":%d,"output_tokens":1}}`,
}

var dialects = []dialect{anthropic, {
	name: "chat", path: "/v1/chat/completions", quotesInput: true,
	start:  `{"model":"gpt-5.5","tools":[{"type":"function","function":{"name":"Bash","parameters":{"type":"object"}}}],"messages":[{"role":"system","content":%s},` + opening,
	call:   `{"role":"assistant","tool_calls":[{"id":"call_%d","type":"function","function":{"name":%s,"arguments":%s}}]}`,
	result: `{"role":"tool","tool_call_id":"call_%d","content":%[3]s}`,
	reply:  `{"choices":[{"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`,
}, {
	name: "responses", path: "/v1/responses", quotesInput: true,
	start:  `{"model":"gpt-5.5","store":false,"instructions":%s,"tools":[{"type":"function","name":"Bash","parameters":{"type":"object"}}],"input":[` + opening,
	call:   `{"type":"function_call","call_id":"call_%d","name":%s,"arguments":%s}`,
	result: `{"type":"function_call_output","call_id":"call_%d","output":%[3]s}`,
	reply:  `{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"ok"}]}],"usage":{"input_tokens":%d,"output_tokens":1}}`,
}, {
	name: "gemini", path: "/v1beta/models/gemini-2.5-pro:generateContent",
	start:  `{"systemInstruction":{"parts":[{"text":%s}]},"tools":[{"functionDeclarations":[{"name":"Bash"}]}],"contents":[{"role":"user","parts":[{"text":"Fix the build."}]}`,
	call:   `{"role":"model","parts":[{"functionCall":{"id":"call_%d","name":%s,"args":%s}}]}`,
	result: `{"role":"user","parts":[{"functionResponse":{"id":"call_%d","name":%s,"response":{"output":%s}}}]}`,
	reply:  `{"candidates":[{"content":{"role":"model","parts":[{"text":"ok"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":1}}`,
}, {
	name: "converse", path: "/model/anthropic.claude-opus-5-6/converse",
	start:  `{"system":[{"text":%s}],"toolConfig":{"tools":[{"toolSpec":{"name":"Bash","inputSchema":{"json":{"type":"object"}}}}]},"messages":[{"role":"user","content":[{"text":"Fix the build."}]}`,
	call:   `{"role":"assistant","content":[{"toolUse":{"toolUseId":"call_%d","name":%s,"input":%s}}]}`,
	result: `{"role":"user","content":[{"toolResult":{"toolUseId":"call_%d","content":[{"text":%[3]s}]}}]}`,
	reply:  `{"output":{"message":{"role":"assistant","content":[{"text":"ok"}]}},"stopReason":"end_turn","usage":{"inputTokens":%d,"outputTokens":1}}`,
}}

// messages gives a call and its result.
func (d dialect) messages(use toolUse, id int) [2]json.RawMessage {
	tool, input := rawjson.Quote(use.tool), []byte(use.input)
	if d.quotesInput {
		input = rawjson.Quote(use.input)
	}
	return [2]json.RawMessage{
		fmt.Appendf(nil, d.call, id, tool, input),
		fmt.Appendf(nil, d.result, id, tool, rawjson.Quote(use.result)),
	}
}

// drain is a provider that only reads the request.
func (d dialect) drain(w http.ResponseWriter, r *http.Request) {
	n, _ := io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, d.reply, n/4)
}
