package anthropic

import (
	"regexp"
	"strconv"
	"strings"
)

// A version has at most two digits in each place, which tells it from a date.
var modelName = regexp.MustCompile(`(fable|mythos|opus|sonnet|haiku)-(\d{1,2})(?:[-.](\d{1,2}))?(?:\D|$)`)

// BindsThinking is true from Fable and Mythos 5.1, and from 5.5 of the other families.
func BindsThinking(model string) bool {
	match := modelName.FindStringSubmatch(strings.ToLower(model))
	if match == nil {
		return false
	}
	major, _ := strconv.Atoi(match[2])
	minor, _ := strconv.Atoi(match[3]) // zero if absent
	firstMinor := 5
	if match[1] == "fable" || match[1] == "mythos" {
		firstMinor = 1
	}
	return major > 5 || major == 5 && minor >= firstMinor
}
