package fakeprovider

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"
)

func converseWriter(w http.ResponseWriter) http.ResponseWriter {
	return bedrockWriter{w, converseReply, converseFrames}
}

func converseUsage(usage gjson.Result) json.RawMessage {
	input, output := usage.Get("input_tokens").Int(), usage.Get("output_tokens").Int()
	read, written := usage.Get("cache_read_input_tokens").Int(), usage.Get("cache_creation_input_tokens").Int()
	return jsonf(`{"inputTokens":%s,"outputTokens":%s,"totalTokens":%s,"cacheReadInputTokens":%s,"cacheWriteInputTokens":%s}`,
		input, output, input+output+read+written, read, written)
}

func converseReply(messages []byte) []byte {
	if !json.Valid(messages) {
		return messages // it was cut on purpose
	}
	reply, blocks := gjson.ParseBytes(messages), []json.RawMessage{}
	for _, b := range reply.Get("content").Array() {
		switch b.Get("type").Str {
		case "thinking":
			blocks = append(blocks, jsonf(`{"reasoningContent":{"reasoningText":{"text":%s,"signature":%s}}}`, b.Get("thinking").Str, b.Get("signature").Str))
		case "tool_use":
			blocks = append(blocks, jsonf(`{"toolUse":{"toolUseId":%s,"name":%s,"input":%s}}`, b.Get("id").Str, b.Get("name").Str, json.RawMessage(b.Get("input").Raw)))
		default:
			blocks = append(blocks, jsonf(`{"text":%s}`, b.Get("text").Str))
		}
	}
	return jsonf(`{"output":{"message":{"role":"assistant","content":%s}},"stopReason":%s,"usage":%s,"metrics":{"latencyMs":1}}`,
		blocks, reply.Get("stop_reason").Str, converseUsage(reply.Get("usage")))
}

// converseDeltas gives each of Anthropic's deltas as Converse writes it, by the member that holds its text.
var converseDeltas = map[string]string{
	"text": `{"text":%s}`, "partial_json": `{"toolUse":{"input":%s}}`,
	"thinking": `{"reasoningContent":{"text":%s}}`, "signature": `{"reasoningContent":{"signature":%s}}`,
}

// converseFrames starts no block but a call, and gives the usage last.
func converseFrames(event gjson.Result) []byte {
	send := func(name, fields string, values ...any) []byte {
		return frame("event", name, jsonf(`{`+fields+`,"p":"abcd"}`, values...))
	}
	index := event.Get("index").Int()
	switch event.Get("type").Str {
	case "message_start":
		return send("messageStart", `"role":"assistant"`)
	case "content_block_start":
		if b := event.Get("content_block"); b.Get("type").Str == "tool_use" {
			return send("contentBlockStart", `"contentBlockIndex":%s,"start":{"toolUse":{"toolUseId":%s,"name":%s}}`, index, b.Get("id").Str, b.Get("name").Str)
		}
	case "content_block_delta":
		for key, delta := range converseDeltas {
			if text := event.Get("delta." + key); text.Exists() {
				return send("contentBlockDelta", `"contentBlockIndex":%s,"delta":`+delta, index, text.Str)
			}
		}
	case "content_block_stop":
		return send("contentBlockStop", `"contentBlockIndex":%s`, index)
	case "message_delta":
		return append(send("messageStop", `"stopReason":%s`, event.Get("delta.stop_reason").Str),
			send("metadata", `"usage":%s,"metrics":{"latencyMs":1}`, converseUsage(event.Get("usage")))...)
	}
	return nil
}
