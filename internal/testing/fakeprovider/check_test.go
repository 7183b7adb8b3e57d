package fakeprovider

import (
	"errors"
	"strings"
	"testing"
)

// A twin is a request in which each «bad|mended» gives the two ways to write it.
type twin struct{ name, body, want string }

func (tw twin) write(side int) string {
	var b strings.Builder
	for rest := tw.body; rest != ""; {
		var before, choice string
		before, rest, _ = strings.Cut(rest, "«")
		choice, rest, _ = strings.Cut(rest, "»")
		b.WriteString(before + strings.Split(choice+"|", "|")[side])
	}
	return b.String()
}

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func user(blocks ...string) string { return `{"role":"user","content":` + list(blocks...) + `}` }

func assistant(blocks ...string) string {
	return `{"role":"assistant","content":` + list(blocks...) + `}`
}

func messages(fields string, all ...string) string {
	return `{` + fields + `"messages":` + list(all...) + `}`
}

func input(fields string, all ...string) string {
	return `{` + fields + `"input":` + list(all...) + `}`
}

const (
	hi     = `{"role":"user","content":"hi"}`
	ok     = `{"role":"assistant","content":"ok"}`
	system = `{"role":"system","content":"note"}`

	text     = `{"type":"text","text":"x"}`
	use      = `{"type":"tool_use","id":"a","name":"f","input":{}}`
	result   = `{"type":"tool_result","tool_use_id":"a"}`
	thinking = `{"type":"thinking","thinking":"","signature":"s"}`
	search   = `{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}}`
	found    = `{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]}`
	marked   = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	long     = `{"type":"text","text":"x","cache_control":{"type":"ephemeral","ttl":"1h"}}`
	tool     = `{"name":"f","input_schema":{}}`
	searcher = `"tools":[{"type":"web_search_20250305","name":"web_search"}],`

	calls  = `{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
	answer = `{"role":"tool","tool_call_id":"a","content":""}`

	call      = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	output    = `{"type":"function_call_output","call_id":"a","output":""}`
	reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}`
)

// edit marks the first old in s as mended, and bad as its twin.
func edit(s, old, bad string) string { return strings.Replace(s, old, "«"+bad+"|"+old+"»", 1) }

var (
	loop     = messages("", hi, assistant(use), user(result))
	chatLoop = messages("", hi, calls, answer)
	itemLoop = input("", hi, call, output)
)

var twins = map[string][]twin{
	"gemini": geminiTwins,
	"anthropic": {
		{"cut off", edit(loop, "]}]}", ""), "not valid JSON"},
		{"not UTF-8", edit(loop, "hi", "\xff"), "not valid UTF-8"},
		{"no messages", messages("", "«|"+hi+"»"), "at least one message"},
		{"max_tokens", messages(`"max_tokens":«-|»1,`, hi), "max_tokens"},
		{"role", edit(loop, "user", "tool"), "Unexpected role"},
		{"first role", messages("", "«|"+hi+",»"+ok, hi, hi), "first message"},
		{"compaction first", messages("", assistant("«"+text+`|{"type":"compaction","content":"s"}»`), hi), "first message"},
		{"null content", edit(loop, `"hi"`, "null"), "Field required"},
		{"empty message", messages("", hi, assistant()+"«,"+hi+"|»"), "must have non-empty content"},
		{"empty text", messages("", user(edit(text, `"x"`, `""`))), "must be non-empty"},
		{"blank text", edit(loop, "hi", ` \n`), "must contain non-whitespace text"},
		{"empty text in a result", messages("", hi, assistant(use), user(`{"type":"tool_result","tool_use_id":"a","content":«[{"type":"text","text":""}]|""»}`)), "must be non-empty"},
		{"foreign block", messages("", user(edit(text, `"text"`, `"input_text"`))), "expected tags"},
		{"block in the wrong role", messages("", hi, edit(assistant(thinking, text), "assistant", "user"), hi), "can only be in"},
		{"image source", messages("", user(`{"type":"image"«|,"source":{}»}`)), "source: Field required"},
		{"no result", messages("", hi, assistant(use)+"«|,"+user(result)+"»"), "ids were found without"},
		{"result after text", messages("", hi, assistant(use), "«"+hi+","+user(result)+"|"+user(result)+","+hi+"»"), "ids were found without"},
		{"orphan result", messages("", hi, assistant("«"+text+"|"+use+"»"), user(result)), "unexpected `tool_use_id` found"},
		{"two results", messages("", hi, assistant(use), user(result+"«,"+result+"|»")), "must have a single result"},
		{"id alphabet", strings.ReplaceAll(loop, `"a"`, `"a«:|_»0"`), "should match pattern"},
		{"repeated id", messages("", hi, assistant(use), user(result), strings.ReplaceAll(assistant(use)+","+user(result), `"a"`, `"«a|b»"`)), "ids must be unique"},
		{"call input", edit(loop, "{}", `"{}"`), "valid dictionary"},
		{"tool name", messages(`"tools":[`+edit(tool, `"f"`, `"a.b"`)+`],`, hi), "should match pattern"},
		{"tool schema", messages(`"tools":[`+edit(tool, `{}`, `null`)+`],`, hi), "input_schema"},
		{"repeated tool", messages(`"tools":[«`+tool+`,|»`+tool+`],`, hi), "must be unique"},
		{"text while a server tool is open", messages(searcher, hi, assistant(search, use), user(result+"«,"+text+"|»")), "was found without a corresponding"},
		{"open server tool undeclared", messages("«|"+searcher+"»", hi, assistant(search)), "tool was provided"},
		{"orphan server result", messages("", hi, assistant("«|"+search+",»"+found), hi), "unexpected `tool_use_id` found"},
		{"system by model", messages(`"model":"claude-«sonnet-5|opus-4-8»",`, hi, system), `Unexpected role "system"`},
		{"system after assistant", messages("", hi, ok, "«|"+hi+",»"+system), "must follow"},
		{"only an effort", messages("", hi, ok, `{"role":"system","content":[]«|,"output_config":{"effort":"low"}»}`, hi), "must have non-empty content"},
		{"system before user", messages("", hi, system, "«|"+ok+",»"+hi), "must precede"},
		{"prefill", messages(`"model":"claude-sonnet-4-«6|20250514»",`, hi, ok), "does not support assistant message prefill"},
		{"paused turn", messages(`"model":"claude-opus-5-5",`+searcher, hi, assistant("«"+text+"|"+search+"»")), "prefill"},
		{"prefill whitespace", messages(`"model":"claude-3-5-haiku-20241022",`, hi, edit(ok, "ok", "ok ")), "trailing whitespace"},
		{"signature", messages("", hi, assistant(edit(thinking, `"s"`, `""`), text), hi), "Invalid `signature`"},
		{"manual thinking", messages(`"thinking":{"type":"enabled"},`, hi, ok, hi, assistant("«|"+thinking+",»"+use), user(result)), "Expected `thinking` or `redacted_thinking`"},
		{"adaptive thinking", messages(`"thinking":{"type":"«enabled|adaptive»"},`, hi, assistant(use), user(result)), "Expected `thinking`"},
		{"five marks", messages(`«"cache_control":{"type":"ephemeral"},|»"system":[`+marked+`],`, user(marked, marked, marked)), "A maximum of 4 blocks"},
		{"mark order", messages("", user("«"+marked+","+long+"|"+long+","+marked+"»")), "must not come after"},
		{"mark lifetime", messages("", user(edit(long, "1h", "2h"))), "'5m' or '1h'"},
		{"mark on thinking", messages("", hi, assistant(edit(thinking, "}", `,"cache_control":{"type":"ephemeral"}}`), text), hi), "Extra inputs"},
	},
	"chat": {
		{"no messages", messages("", "«|"+hi+"»"), "empty array"},
		{"role", edit(chatLoop, "user", "human"), "Invalid value: 'human'"},
		{"no result", messages("", hi, calls+"«|,"+answer+"»"), "must be followed by tool messages"},
		{"late result", messages("", hi, calls, "«"+hi+","+answer+"|"+answer+","+hi+"»"), "must be followed by tool messages"},
		{"orphan result", messages("", hi, "«"+ok+"|"+calls+"»", answer), "role 'tool' must be a response"},
		{"two results", messages("", hi, calls, answer+"«,"+answer+"|»"), "role 'tool' must be a response"},
		{"null content", messages("", hi, edit(ok, `"ok"`, "null")), "got null"},
		{"empty parts", messages("", user("«|"+text+"»")), "empty array"},
		{"empty calls", messages("", hi, edit(ok, "}", `,"tool_calls":[]}`)), "empty array"},
		{"image in a result", edit(chatLoop, `""`, `[{"type":"image_url"}]`), "Invalid value: 'image_url'"},
		{"result without id", edit(chatLoop, `"tool_call_id":"a",`, ""), "tool_call_id"},
		{"long id", strings.ReplaceAll(chatLoop, `"a"`, `"«a|»`+strings.Repeat("a", 40)+`"`), "string too long"},
		{"empty id", strings.ReplaceAll(chatLoop, `"a"`, `"«|a»"`), "empty string"},
		{"name", edit(chatLoop, `"f"`, `"a.b"`), "does not match pattern"},
		{"arguments", edit(chatLoop, `"{}"`, "null"), "function.arguments"},
		{"many tools", messages(`"tools":[`+strings.Repeat(`{"type":"function","function":{"name":"f"}},`, 127)+`«{},|»{"type":"custom","custom":{"name":"g"}}],`, hi), "array too long"},
	},
	"responses": {
		{"no input", `{"input":«[]|"hi"»}`, "'input'"},
		{"two kinds of state", input(`«"conversation":"c",|»"previous_response_id":"r",`, hi), "Mutually exclusive"},
		{"role", edit(itemLoop, "user", "tool"), "Invalid value: 'tool'"},
		{"part by role", input("", hi, assistant(`{"type":"«input|output»_text","text":"x"}`)), "Invalid value: 'input_text'"},
		{"tool name", input(`"tools":[{"type":"function","name":"«|f»"}],`, hi), "does not match pattern"},
		{"no output", input("", hi, call, `{"type":"web_search_call"}`+"«|,"+output+"»"), "No tool output found for function call"},
		{"orphan output", input("", hi, "«|"+call+",»"+output), "No tool call found for function call output"},
		{"output of a stored call", input(`«|"previous_response_id":"r",»`, output), "No tool call found"},
		{"output without id", input("", hi, `{"type":"function_call_output",«"call_id":"a",|»"output":""}`), "No tool call found"},
		{"long id", strings.ReplaceAll(itemLoop, `"a"`, `"«a|»`+strings.Repeat("a", 64)+`"`), "string too long"},
		{"arguments", edit(itemLoop, `"{}"`, "{}"), "expected a string"},
		{"output shape", edit(itemLoop, `""`, "{}"), "string or array"},
		{"long output", strings.Replace(itemLoop, `""`, `"«a|»`+strings.Repeat("a", maxResponsesOutput)+`"`, 1), "string too long"},
		{"repeated item", input("", hi, reasoning, ok, strings.Replace(reasoning, "1", "«1|2»", 1), ok), "Duplicate item found"},
		{"summary", input("", hi, edit(reasoning, `"summary":[],`, ""), ok), "summary"},
		{"lone reasoning", input("", hi, reasoning, "«|"+ok+",»"+hi), "without its required following item"},
		{"call without reasoning", input(`"reasoning":{"effort":"high"},`, hi, "«|"+reasoning+`,»{"id":"fc_1",`+call[1:], output), "without its required 'reasoning' item"},
		{"reasoning not stored", input(`"store":false,`, hi, edit(reasoning, `"e"`, "null"), ok), "HTTP 404: Item with id 'rs_1' not found. Items are not persisted"},
	},
}

func TestEachRuleRefusesABadRequestAndAcceptsItsMendedTwin(t *testing.T) {
	for api, all := range twins {
		for _, tw := range all {
			t.Run(api+"/"+tw.name, func(t *testing.T) {
				var refusal *Error
				if err := Check(api, []byte(tw.write(0))); !errors.As(err, &refusal) || !strings.Contains(err.Error(), tw.want) {
					t.Errorf("bad request: got %v, want a refusal with %q", err, tw.want)
				}
				if err := Check(api, []byte(tw.write(1))); err != nil {
					t.Errorf("mended request: got %v, want nil", err)
				}
			})
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, all := range twins {
		for _, tw := range all {
			if len(tw.body) < 1000 {
				f.Add([]byte(tw.write(1)))
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for api := range twins {
			var refusal *Error
			if err := Check(api, body); err != nil && !errors.As(err, &refusal) {
				t.Errorf("%s: got %v, want a refusal or nil", api, err)
			}
		}
	})
}
