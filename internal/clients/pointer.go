package clients

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// PointsBack reports whether an event only tells the model to look at an earlier one.
func PointsBack(result *transcript.Event) bool {
	const longest = 1_000
	if result.Kind != transcript.Result {
		return result.Origin != "" && SkillMeant(result) != ""
	}
	text := strings.TrimSpace(bare(result.Text))
	if text == "" { // the answer may itself be a reminder
		text = strings.TrimSpace(strings.TrimPrefix(result.Text, "<system-reminder>"))
	}
	if len(text) > longest || result.HasMedia() {
		return false
	}
	line := firstLine(text)
	if class := ClassOf(result.Tool); class != Read && class != Other {
		return false
	}
	return hasPrefix(line, "File ", "[File ", "Wasted call") && contains(line, "unchanged since last read", "unchanged since your last Read") ||
		hasPrefix(line, "Skill ") && contains(line, " is already loaded")
}

// Subject names what a call reads or loads, so that a later call for the same
// thing has the same subject. A write has the subject of a read, since a client
// may take it for one. Other calls have none.
func Subject(call *transcript.Event) string {
	switch Canonical(call.Tool) {
	case readTool.name, writeTool.name:
		return field(object(call.Text), pathFields...).String()
	}
	if LoadsSkill(call) {
		return "skill " + strings.TrimPrefix(field(object(call.Text), "skill", "name", "command").Str, "/")
	}
	return ""
}

// LoadsSkill reports whether an event is a call that loads a skill, or its result.
func LoadsSkill(ev *transcript.Event) bool {
	return slices.Contains([]string{"skill", "skills", "activate_skill", "use_skill", "load_skill", "invoke_skill"}, strings.ToLower(ev.Tool))
}

// Span gives the part of a file that a read asks for, which is "" for all of it.
func Span(call *transcript.Event) (span string) {
	args := object(call.Text)
	for _, name := range []string{"offset", "limit", "start_line", "end_line", "view_range", "pages"} {
		if value := args.Get(name); value.String() != "" {
			span += name + "=" + value.String() + " "
		}
	}
	return span
}

// SkillIn names the skill whose text a message is, or gives "". Claude Code sends
// that text after the result of the call that loads it.
func SkillIn(message *transcript.Event) string {
	if message.Kind != transcript.Message || !hasPrefix(message.Text, "Base directory for this skill:") {
		return ""
	}
	return skillName(firstLine(message.Text))
}

// SkillMeant names the skill that an event says is already loaded above, or gives "".
func SkillMeant(ev *transcript.Event) string {
	text := strings.TrimSpace(strings.TrimPrefix(ev.Text, "<system-reminder>"))
	if ev.Kind != transcript.Message && ev.Kind != transcript.Result || !isSkillReuse(text) {
		return ""
	}
	return skillName(between(text, "Skill /", " "))
}
