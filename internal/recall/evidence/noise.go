package evidence

import (
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/text/textutil"
)

// This file has what would take a packet's room and tell nothing.

var (
	// ourText opens what Unelide wrote, which a client may record as the user's.
	ourText = textutil.Pattern(`(?m)^(?:\[earlier \d+ turns omitted\]|\[chat recall\]|\[spilled: |` + "`{3,}" + `chat recall$|` +
		`# Handoff\n\nYou are taking over|Evidence from earlier sessions\. )`)
	// ownCommand recalls, so its output is other sessions' text.
	ownCommand = textutil.Pattern(`^(?:cd \S+ && )?(?:\S*/)?unelide (?:search|read|evidence|sessions|show|handoff)\b`)
	// routine commands put work on record, and mend nothing.
	routine = textutil.Pattern(`^(?:cd \S+ && )?(?:git (?:add|commit|push|tag)|gh (?:pr|issue) (?:create|comment|edit|review))\b`)

	heredoc = textutil.Pattern(`(?s)(?:"\$\(cat )?<<-? ?['"]?[A-Z_a-z]+['"]?(?:\s.*)?$`)
	quoted  = textutil.Pattern(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'`)
)

func withoutOurText(text string) string {
	if at := ourText().FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// brief leaves out the prose and scripts that a long command carries, such as a
// commit's message. They would match any question.
func brief(command string) string {
	const shortChars, keptChars = 120, 40
	if len(command) <= shortChars {
		return command
	}
	return quoted().ReplaceAllStringFunc(heredoc().ReplaceAllString(command, "…"), func(text string) string {
		if textutil.Chars(text) <= keptChars {
			return text
		}
		return textutil.Head(text, keptChars/2) + "…" + text[:1]
	})
}

// saysSomething is false for a request such as "yes, proceed".
func saysSomething(request string) bool { return len(terms.Keywords(textutil.Head(request, 200))) > 1 }
