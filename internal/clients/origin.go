package clients

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

func origin(role transcript.Role, text string) transcript.Origin {
	if role == transcript.System {
		return transcript.Injected
	}
	if role != transcript.User {
		return ""
	}
	own := ownText(text)
	switch {
	case hasPrefix(own, known.summaries...):
		return transcript.Summary
	case command(own) != "":
		return transcript.Command
	case own == "" && strings.TrimSpace(text) != "" && !hasPrefix(text, "<image"), isNotice(own):
		return transcript.Injected
	}
	return transcript.Typed
}

func isNotice(text string) bool {
	if slices.Contains(known.wholeNotices, text) || hasPrefix(text, known.notices...) || isSkillReuse(text) {
		return true
	}
	// Such as "PostToolUse:Edit hook additional context: …".
	event, rest, _ := strings.Cut(text, " ")
	return hasPrefix(event, "PreToolUse:", "PostToolUse:", "SessionStart", "UserPromptSubmit") &&
		hasPrefix(rest, "hook success:", "hook additional context:", "hook blocking error", "hook feedback:")
}

// Words gives the user's own words in a typed message, without what the client
// put around or inside them. For a command it gives a short form, such as
// "/review 123" or "! ls".
func Words(text string) string {
	own := ownText(text)
	if short := command(own); short != "" {
		return short
	}
	if isPictureTag(own) {
		return ""
	}
	if hasPrefix(own, "# Context from my IDE setup", "# Files mentioned by the user", "# In app browser", "# Diff comments") {
		if _, request, ok := strings.Cut(own, "## My request for Codex:"); ok {
			return strings.TrimSpace(request)
		}
	}
	// Gemini CLI and Qwen Code append the files that a request names with @.
	own, _, _ = strings.Cut(own, "\n--- Content from referenced files ---")
	return strings.TrimSpace(withoutAiderRules(own))
}

// isPictureTag reports whether text is one of the two parts between which Codex sends a picture.
func isPictureTag(text string) bool {
	return text == "<image>" || text == "</image>" || hasPrefix(text, "<image name=[") && strings.IndexByte(text, '>') == len(text)-1
}

// ownText is the text without the client's blocks. A request joins neighbouring
// messages, so words may follow an interruption or a local command's output.
func ownText(text string) string {
	own := strip(text)
	if slices.Contains(known.commandTags, openingTag(own)) {
		end := 0
		for _, closing := range []string{"</local-command-stdout>", "</bash-stderr>"} {
			if i := strings.LastIndex(text, closing); i >= 0 {
				end = max(end, i+len(closing))
			}
		}
		own = cmp.Or(strip(text[end:]), own)
	}
	own, _ = cutPrefix(own, "[Request interrupted by user]", "[Request interrupted by user for tool use]")
	return strings.TrimSpace(own)
}

// command gives the short form of a command that the user ran, or "".
func command(text string) string {
	// Pi renders a shell command as a line and then its output.
	if line, rest, _ := strings.Cut(text, "`\n"); hasPrefix(line, "Ran `") && hasPrefix(rest, "```", "(no output)") {
		return "! " + line[len("Ran `"):]
	}
	if line := aiderCommand(text); line != "" {
		return "! " + line
	}
	// The command is in the reply before, so its outcome stands for it.
	if o, ok := openReturnCode(text); ok {
		return "→ " + o.outcome.String()
	}
	tag := openingTag(text)
	if !slices.Contains(known.commandTags, tag) {
		return ""
	}
	short := func(mark, what string) string {
		if what == "" {
			return ""
		}
		return mark + what
	}
	switch tag {
	case "bash-input":
		return short("! ", element(text, tag))
	case "user_shell_command":
		return short("! ", element(text, "command"))
	case "user-memory-input":
		return short("# ", element(text, tag))
	}
	name := strings.TrimPrefix(element(text, "command-name"), "/")
	return short("/", strings.TrimSpace(name+short(" ", element(text, "command-args"))))
}

// openingTag gives the name of the tag that s starts with, or "".
func openingTag(s string) string {
	if !hasPrefix(s, "<") {
		return ""
	}
	name := leading(s[1:], isName)
	if !hasPrefix(s[1+len(name):], ">", " ") {
		return ""
	}
	return name
}

// strip removes the client's blocks. A block counts if it is closed and starts
// a line or follows another. One in a sentence or a code fence is a quotation.
func strip(text string) string {
	if !strings.Contains(text, "<") {
		return strings.TrimSpace(text)
	}
	var out strings.Builder
	unclosed := set{} // so that no tag costs more than one fruitless search
	fenced := false
	for text != "" {
		start := strings.TrimLeft(text, " \t")
		if tag := openingTag(start); !fenced && !unclosed[tag] && isClientTag(tag, start) {
			block, rest, closed := strings.Cut(start, "</"+tag+">")
			if closed {
				if _, inner, _ := strings.Cut(block, ">"); slices.Contains(known.wrapperTags, tag) {
					out.WriteString(strip(inner) + "\n")
				}
				text = strings.TrimLeft(rest, "\r\n")
				continue
			}
			unclosed[tag] = true
		}
		fenced = fenced != hasPrefix(start, "```")
		n := min(len(text), len(leading(text, func(c byte) bool { return c != '\n' }))+1)
		out.WriteString(text[:n])
		text = text[n:]
	}
	return strings.TrimSpace(out.String())
}

// isClientTag reports whether tag, which s starts with, is a client's.
func isClientTag(tag, s string) bool {
	return tag != "" && (slices.Contains(known.injectedTags, tag) || slices.Contains(known.wrapperTags, tag) || hasPrefix(s, known.injectedBlocks...))
}
