package clients

import "strings"

var miniSWEAgent = Client{
	Name: "mini-swe-agent", Agent: "mini-swe-agent",
	vocabulary: vocabulary{envelopes: []envelope{{open: openReturnCode, tools: setOf(`bash`)}}, cuts: []string{"<elided_chars>"}},
}

// openReturnCode reads mini-swe-agent's observation.
func openReturnCode(text string) (opened, bool) {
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
