package clients

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// mini-swe-agent calls a bash tool, or else reads a command from the reply's text and
// answers in the user's role.
var miniSWEAgent = Client{
	Name: "mini-swe-agent", Agent: "mini-swe-agent",
	vocabulary: vocabulary{
		notices:    miniErrors,
		injections: passing(miniErrors...),
		envelopes:  []envelope{{open: openReturnCode, tools: setOf(`bash`)}, {open: openReturnCodeJSON, tools: setOf(`bash`)}},
		cuts:       []string{"<elided_chars>", `  "elided_chars": `},
	},
}

var miniErrors = []string{"Format error:\n\n<error>", "Tool call error:\n\n<error>"}

var miniFence = textutil.Pattern("(?s)```(?:mswea_bash_command|bash)\\s*\n(.*?)\n```")

// CommandInText gives the command that mini-swe-agent takes from a reply, or "". It runs
// nothing unless there is exactly one.
func CommandInText(reply string) string {
	blocks := miniFence().FindAllStringSubmatch(reply, 2)
	if len(blocks) != 1 {
		return ""
	}
	return strings.TrimSpace(blocks[0][1])
}

// CallInText reads a message of entry i as the result of such a command in the reply
// before it, and gives the two as a tool would have had them. Otherwise it gives nil.
func CallInText(entries []*transcript.Entry, i int, message *transcript.Event) (call, result *transcript.Event) {
	if message.Origin != transcript.Command || i == 0 || entries[i-1].Role != transcript.Assistant {
		return nil, nil
	}
	o, ok := openReturnCode(message.Text)
	if !ok {
		return nil, nil
	}
	for _, said := range entries[i-1].Events {
		if command := CommandInText(said.Text); command != "" && said.Kind == transcript.Message {
			return &transcript.Event{ID: said.ID, Ref: said.Ref, Kind: transcript.Call, Tool: "bash", Text: command},
				&transcript.Event{Ref: message.Ref, Kind: transcript.Result, Call: said.ID, Tool: "bash", Text: message.Text, Outcome: o.outcome}
		}
	}
	return nil, nil
}

// openReturnCode reads mini-swe-agent's observation.
func openReturnCode(text string) (opened, bool) {
	if hasPrefix(text, "<exception>") {
		_, text, _ = strings.Cut(text, "</exception>\n")
	}
	rest, ok := strings.CutPrefix(text, "<returncode>")
	if !ok {
		return opened{}, false
	}
	code, body, _ := strings.Cut(rest, "</returncode>")
	outcome, ok := exited(code)
	body = strings.TrimSpace(body)
	if inner, wrapped := strings.CutPrefix(body, "<output>"); wrapped {
		body = strings.Trim(strings.TrimSuffix(inner, "</output>"), "\n")
	}
	return opened{body: body, outcome: outcome}, ok
}

// openReturnCodeJSON reads its other form. Output that was cut stays in it, with the marks of that.
func openReturnCodeJSON(text string) (opened, bool) {
	if !hasPrefix(text, "{\n  \"returncode\": ") {
		return opened{}, false
	}
	outcome, ok := exited(gjson.Get(text, "returncode").Raw)
	if output := gjson.Get(text, "output"); output.Exists() {
		text = output.Str
	}
	return opened{body: text, outcome: outcome}, ok
}
