package guarantees

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
)

// A format is a client of one API. Messages are JSON text.
type format struct {
	api     unelide.API
	cloud   string // that serves the API at routes of its own
	request func(c call) (path, body string)
	user    func(quotedText string) string
	results func([]turn) []string
	// echo gives the messages that a client adds to its history for a whole
	// reply, and echoStream those for the data of a stream's events.
	echo       func(reply gjson.Result) []string
	echoStream func(events []gjson.Result) []string
}

// A call is what a client puts into one request.
type call struct {
	system             string
	messages           []string
	streamed, thinking bool
}

var formats = []format{anthropic, converse, chat, responses, gemini}

var anthropic = format{
	api: unelide.Anthropic,
	request: func(c call) (string, string) {
		// Like a real client, it moves a cache mark to its last block.
		messages, hasBlock := strings.CutSuffix(strings.Join(c.messages, ","), "}]}")
		messages += when(hasBlock, `,"cache_control":{"type":"ephemeral"}}]}`)
		return "/v1/messages", fmt.Sprintf(`{"model":"claude-opus-5-6","max_tokens":1024,"stream":%t,%s"system":%s,`+
			`"tools":[{"name":"shell","input_schema":{"type":"object"}},{"name":"list_tickets","input_schema":{"type":"object"}}],"messages":[%s]}`,
			c.streamed, when(c.thinking, `"thinking":{"type":"adaptive"},`), quoted(c.system), messages)
	},
	user: func(text string) string { return `{"role":"user","content":[{"type":"text","text":` + text + `}]}` },
	results: func(results []turn) []string {
		blocks := each(results, func(r turn) string {
			return fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,%s"content":%s}`, r.callID, when(r.outcome == unelide.Failed, `"is_error":true,`), quoted(r.text))
		})
		return []string{`{"role":"user","content":[` + strings.Join(blocks, ",") + `]}`}
	},
	echo: func(reply gjson.Result) []string {
		return []string{`{"role":"assistant","content":` + reply.Get("content").Raw + `}`}
	},
	echoStream: func(events []gjson.Result) []string {
		var blocks parts
		for _, e := range events {
			if index := e.Get("index"); index.Exists() {
				blocks.add(index, e.Get("content_block"))
				blocks.add(index, e.Get("delta.{text,thinking,signature,partial_json}"))
			}
		}
		content := each(blocks, func(b map[string]string) string {
			switch b["type"] {
			case "thinking":
				return fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%q}`, quoted(b["thinking"]), b["signature"])
			case "tool_use":
				return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, b["id"], b["name"], b["partial_json"])
			}
			return `{"type":"text","text":` + quoted(b["text"]) + `}`
		})
		return []string{`{"role":"assistant","content":[` + strings.Join(content, ",") + `]}`}
	},
}

var chat = format{
	api: unelide.Chat,
	request: func(c call) (string, string) {
		return "/v1/chat/completions", fmt.Sprintf(`{"model":"gpt-5.5",%s`+
			`"tools":[{"type":"function","function":{"name":"shell"}},{"type":"function","function":{"name":"list_tickets"}}],`+
			`"messages":[{"role":"system","content":%s},%s]}`,
			when(c.streamed, `"stream":true,"stream_options":{"include_usage":true},`), quoted(c.system), strings.Join(c.messages, ","))
	},
	user: func(text string) string { return `{"role":"user","content":` + text + `}` },
	results: func(results []turn) []string {
		return each(results, func(r turn) string {
			return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%s}`, r.callID, quoted(r.text))
		})
	},
	echo: func(reply gjson.Result) []string { return []string{reply.Get("choices.0.message").Raw} },
	echoStream: func(events []gjson.Result) []string {
		var text, thinking string
		var calls parts
		for _, e := range events {
			delta := e.Get("choices.0.delta")
			text += delta.Get("content").Str
			thinking += delta.Get("reasoning_content").Str
			for _, c := range delta.Get("tool_calls").Array() {
				calls.add(c.Get("index"), c.Get("{id,function.name,function.arguments}"))
			}
		}
		written := each(calls, func(c map[string]string) string {
			return fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`, c["id"], c["name"], quoted(c["arguments"]))
		})
		return []string{`{"role":"assistant","content":` + quoted(text) +
			when(thinking != "", `,"reasoning_content":`+quoted(thinking)) +
			when(len(calls) > 0, `,"tool_calls":[`+strings.Join(written, ",")+`]`) + `}`}
	},
}

var responses = format{
	api: unelide.Responses,
	request: func(c call) (string, string) {
		return "/v1/responses", fmt.Sprintf(`{"model":"gpt-5.5","store":false,"stream":%t,%s"instructions":%s,`+
			`"tools":[{"type":"function","name":"shell"},{"type":"function","name":"list_tickets"}],"input":[%s]}`,
			c.streamed, when(c.thinking, `"reasoning":{"effort":"high"},"include":["reasoning.encrypted_content"],`), quoted(c.system), strings.Join(c.messages, ","))
	},
	user: func(text string) string {
		return `{"type":"message","role":"user","content":[{"type":"input_text","text":` + text + `}]}`
	},
	results: func(results []turn) []string {
		return each(results, func(r turn) string {
			return fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%s}`, r.callID, quoted(r.text))
		})
	},
	echo: func(reply gjson.Result) []string { return each(reply.Get("output").Array(), gjson.Result.String) },
	echoStream: func(events []gjson.Result) (items []string) {
		for _, e := range events {
			if e.Get("type").Str == "response.output_item.done" {
				items = append(items, e.Get("item").Raw)
			}
		}
		return items
	},
}

// parts are the pieces of a streamed reply, each a set of fields that grow.
type parts []map[string]string

func (p *parts) add(index, fields gjson.Result) {
	for len(*p) <= int(index.Int()) {
		*p = append(*p, map[string]string{})
	}
	for name, value := range fields.Map() {
		(*p)[index.Int()][name] += value.String()
	}
}

func eventData(stream string) (events []gjson.Result) {
	if strings.HasPrefix(stream, "\x00") { // the length of a frame
		return frameData(stream)
	}
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, gjson.Parse(data))
		}
	}
	return events
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // A string cannot fail.
	return string(data)
}

// oddlyQuoted escapes the first character, as no encoder would. If it reaches the
// provider so, the message was not decoded and encoded on the way.
func oddlyQuoted(text string) string { return fmt.Sprintf(`"\u%04x`, text[0]) + quoted(text[1:])[1:] }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func each[T any](values []T, write func(T) string) (written []string) {
	for _, v := range values {
		written = append(written, write(v))
	}
	return written
}
