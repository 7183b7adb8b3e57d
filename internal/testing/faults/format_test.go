//go:build linux

package faults_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/wire"
)

// A format is how an agent writes its requests.
type format struct {
	name, path string
	opening    []string
	body       string // around the messages
	call       string // around a call's id
	result     string // around that id and the result, as JSON
	end        string // in the last event of a whole reply
}

const firstRequest = `{"role":"user","content":"Mend the build."}`

var (
	chat = format{
		name: "chat", path: "/v1/chat/completions", end: "[DONE]\n\n",
		opening: []string{`{"role":"system","content":"You are a careful engineer."}`, firstRequest},
		body: `{"model":"gpt-5.5","stream":true,"stream_options":{"include_usage":true},` +
			`"tools":[{"type":"function","function":{"name":"shell","parameters":{"type":"object"}}}],"messages":[%s]}`,
		call:   `{"role":"assistant","content":null,"tool_calls":[{"id":%q,"type":"function","function":{"name":"shell","arguments":` + fmt.Sprintf("%q", shellArguments) + `}}]}`,
		result: `{"role":"tool","tool_call_id":%q,"content":%s}`,
	}
	formats = []format{chat, {
		name: "anthropic", path: "/v1/messages", end: "message_stop", opening: []string{firstRequest},
		body: `{"model":"claude-sonnet-4-5","max_tokens":1000,"stream":true,"system":"You are a careful engineer.",` +
			`"tools":[{"name":"shell","input_schema":{"type":"object"}}],"messages":[%s]}`,
		call:   `{"role":"assistant","content":[{"type":"tool_use","id":%q,"name":"shell","input":` + shellArguments + `}]}`,
		result: `{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}`,
	}, {
		name: "converse", path: "/model/anthropic.claude-sonnet-4-5/converse-stream", end: "metadata",
		opening: []string{`{"role":"user","content":[{"text":"Mend the build."}]}`},
		body: `{"system":[{"text":"You are a careful engineer."}],` +
			`"toolConfig":{"tools":[{"toolSpec":{"name":"shell","inputSchema":{"json":{"type":"object"}}}}]},"messages":[%s]}`,
		call:   `{"role":"assistant","content":[{"toolUse":{"toolUseId":%q,"name":"shell","input":` + shellArguments + `}}]}`,
		result: `{"role":"user","content":[{"toolResult":{"toolUseId":%q,"content":[{"text":%s}]}}]}`,
	}, {
		name: "gemini", path: "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse", end: "finishReason",
		opening: []string{`{"role":"user","parts":[{"text":"Mend the build."}]}`},
		body: `{"systemInstruction":{"parts":[{"text":"You are a careful engineer."}]},` +
			`"tools":[{"functionDeclarations":[{"name":"shell"}]}],"contents":[%s]}`,
		call:   `{"role":"model","parts":[{"functionCall":{"id":%q,"name":"shell","args":` + shellArguments + `},"thoughtSignature":"c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="}]}`,
		result: `{"role":"user","parts":[{"functionResponse":{"id":%q,"name":"shell","response":{"output":%s}}}]}`,
	}, {
		name: "responses", path: "/v1/responses", end: "response.completed", opening: []string{firstRequest},
		body: `{"model":"gpt-5.5","stream":true,"store":false,"instructions":"You are a careful engineer.",` +
			`"tools":[{"type":"function","name":"shell","parameters":{"type":"object"}}],"input":[%s]}`,
		call:   `{"type":"function_call","call_id":%q,"name":"shell","arguments":` + fmt.Sprintf("%q", shellArguments) + `}`,
		result: `{"type":"function_call_output","call_id":%q,"output":%s}`,
	}}
)

func TestEveryFormatIsKilled(t *testing.T) {
	for _, name := range wire.Names() {
		if !slices.ContainsFunc(formats, func(f format) bool { return f.name == name }) {
			t.Errorf("formats has no row for %s", name)
		}
	}
}
