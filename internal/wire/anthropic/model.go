package anthropic

import (
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// A version has at most two digits in each place, which tells it from a date.
var modelName = textutil.Pattern(`(fable|mythos|opus|sonnet|haiku)-(\d{1,2})(?:[-.](\d{1,2}))?(?:\D|$)`)

// parseModel gives a model's family, and its version times 100, such as 408 for
// Opus 4.8. Other names, those of the oldest models among them, give zero values.
func parseModel(model string) (family string, version int) {
	match := modelName().FindStringSubmatch(strings.ToLower(model))
	if match == nil {
		return "", 0
	}
	major, _ := strconv.Atoi(match[2])
	minor, _ := strconv.Atoi(match[3]) // zero if absent
	return match[1], 100*major + minor
}

// bindsThinking is true from Fable and Mythos 5.1, and from 5.5 of the other families.
func bindsThinking(model string) bool {
	family, version := parseModel(model)
	return version >= 505 || version >= 501 && (family == "fable" || family == "mythos")
}

// takesSystemMessages reports whether the system may speak inside the list.
func takesSystemMessages(model string) bool {
	family, version := parseModel(model)
	return version >= 505 || family == "fable" || family == "mythos" || family == "opus" && version >= 408
}

// takesPrefill reports whether a request may end on the assistant's words.
func takesPrefill(model string) bool {
	family, version := parseModel(model)
	return family != "" && version < 406 || strings.Contains(model, "claude-3")
}
