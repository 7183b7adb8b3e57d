package clients

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// Hold says for how long injected text matters.
type Hold int

// The holds. All but Passing and Reuse are standing.
const (
	Unrecognised Hold = iota
	Passing           // it matters only where it stands
	Reuse             // it says that the item with its key is wanted again
	Mode              // a mode or permission, or the end of one
	Instructions      // an instruction file or a directive
	Context           // the environment, or a list of what is available
	Skill
	ApprovedPlan
	Attachment // of the request beside it
	UserWords  // passed on by the client
	Resent     // the client keeps it up to date in each request, and the model has no other way to it
)

// An injection is one kind of text that a client puts into a conversation.
type injection struct {
	opening string // of the text, or of what a reminder holds
	hold    Hold
	// label names the kind to a model or a person. With name, it makes the key.
	label string
	// name tells items of the kind apart. With none, each replaces the last.
	name func(text string) string
	// adds says that each text of the kind adds to those before it.
	adds bool
	// brief says that it is one paragraph, so that what follows is something else.
	brief bool
}

// passing lists kinds of text that a fold need not carry.
func passing(openings ...string) (kinds []injection) {
	for _, opening := range openings {
		kinds = append(kinds, injection{opening: opening, hold: Passing})
	}
	return kinds
}

// resent lists kinds of text that must stay in view whatever their size.
func resent(openings ...string) (kinds []injection) {
	for _, opening := range openings {
		kinds = append(kinds, injection{opening: opening, hold: Resent})
	}
	return kinds
}

// Notice is a stretch of an event's text that the client wrote.
type Notice struct {
	From, To int // bytes
	Hold     Hold
	Label    string
	Name     string // from the conversation, so not to be trusted

	// Key is shared by the notices that replace one another. It is empty if only
	// the same text replaces this one.
	Key string
	// Imitable says that a tool's output could have written it.
	Imitable bool
}

func (k injection) notice(text string, from, to int) Notice {
	n := Notice{From: from, To: to, Hold: k.hold, Label: k.label}
	if k.name != nil {
		n.Name = k.name(text)
	}
	if !k.adds && k.label != "" {
		n.Key = k.label + " " + n.Name
	}
	return n
}

func injectionOf(text string) (injection, bool) {
	for _, k := range known.injections {
		if strings.HasPrefix(text, k.opening) {
			return k, true
		}
	}
	return injection{}, false
}

var reminderTags = []string{"system-reminder", "system_reminder"}

// classify reads text[from:to] as one notice.
func classify(text string, from, to int) Notice {
	body := strings.TrimSpace(text[from:to])
	if tag := openingTag(body); slices.Contains(reminderTags, tag) {
		_, body, _ = strings.Cut(strings.TrimSuffix(body, "</"+tag+">"), ">")
		body = strings.TrimSpace(body)
	}
	k, ok := injectionOf(body)
	if !ok && isSkillReuse(body) {
		k = injection{hold: Reuse, label: skillLabel, name: func(s string) string { return skillName(between(s, "Skill /", " ")) }}
	}
	return k.notice(body, from, to)
}

func isSkillReuse(text string) bool {
	return hasPrefix(text, "Skill /") && contains(firstLine(text), " is already loaded above")
}

// MessageNotices cuts a message that is not the assistant's into what the client
// wrote. The user's own words lie between the notices.
func MessageNotices(role transcript.Role, ev *transcript.Event) (notices []Notice) {
	text, system := ev.Text, role == transcript.System
	own := ev.Origin == transcript.Typed || ev.Origin == transcript.Command
	start, kind := -1, injection{} // of the untagged text that is being read
	finish := func(end int) {
		if start >= 0 && !own {
			notices = append(notices, classify(text, start, start+len(strings.TrimRight(text[start:end], space))))
		}
		start, kind = -1, injection{}
	}
	unclosed := set{} // so that no tag costs more than one fruitless search
	fenced, newParagraph := false, true
	for at := 0; at < len(text); {
		line, _, _ := strings.Cut(text[at:], "\n")
		from := at + len(line) - len(strings.TrimLeft(line, space))
		rest, blank := text[from:], from == at+len(line)
		opened, isKnown := injection{}, false
		if !blank && !fenced && (newParagraph || hasPrefix(rest, "<")) {
			opened, isKnown = injectionOf(rest)
		}
		if tag := openingTag(rest); !blank && !fenced && !unclosed[tag] && (isClientTag(tag, rest) || tag != "" && isKnown && !own) {
			if length, closed := blockLength(rest, tag); closed {
				finish(from)
				at, newParagraph = from+length, true
				if !slices.Contains(known.wrapperTags, tag) {
					notices = append(notices, classify(text, from, at))
				}
				continue
			}
			unclosed[tag] = true
		}
		// A client joins its notices into one system message, with blank lines between.
		if !blank && (start < 0 || system && newParagraph && (isKnown || kind.brief)) {
			finish(from)
			start, kind = from, opened
			if isKnown && !system && !own {
				break // a file or a skill may hold anything, so the rest is its own
			}
		}
		fenced, newParagraph = fenced != (!blank && hasPrefix(rest, "```")), blank
		at += len(line) + 1
	}
	finish(len(text))
	return notices
}

// blockLength measures the block that text opens with. A closing tag before a
// backtick is a quotation: Codex's modes speak of their own tags.
func blockLength(text, tag string) (length int, closed bool) {
	for {
		i := strings.Index(text[length:], "</"+tag+">")
		if i < 0 {
			return 0, false
		}
		length += i + len("</"+tag+">")
		if !hasPrefix(text[length:], "`") {
			return length, true
		}
	}
}

// ResultNotices gives what stands in a result: all of it, if the tool loads a
// skill or speaks for the user, and the reminders at its end. Call may be nil.
func ResultNotices(call, result *transcript.Event) (notices []Notice) {
	text := result.Text
	end := len(text)
	// A client's own tools for skills, plans and edits print nothing from outside.
	class := ClassOf(result.Tool)
	imitable := class != Plan && class != Edit && !LoadsSkill(result)
	for {
		from, to, ok := lastAppendix(text[:end])
		if !ok {
			break
		}
		n := classify(text, from, to)
		n.Imitable = imitable
		notices, end = append(notices, n), len(strings.TrimRight(text[:from], space))
	}
	slices.Reverse(notices)
	return append(wholeResult(call, result, text[:end]), notices...)
}

// appendices are the first and last lines of what clients add to a result.
var appendices = [][2]string{
	{"<system-reminder>", "</system-reminder>"},
	{"--- Newly Discovered Project Context ---", "--- End Project Context ---"},
}

func lastAppendix(text string) (from, to int, ok bool) {
	text = strings.TrimRight(text, space)
	for _, marks := range appendices {
		if !strings.HasSuffix(text, marks[1]) {
			continue
		}
		from = strings.LastIndex(text, "\n"+marks[0]) + 1
		return from, len(text), hasPrefix(text[from:], marks[0])
	}
	return 0, 0, false
}

const (
	skillLabel = "skill"
	planMode   = "plan mode"
)

// wholeResult reads a result, without its reminders, that is itself standing.
func wholeResult(call, result *transcript.Event, body string) []Notice {
	all := func(k injection) []Notice { return []Notice{k.notice(body, 0, len(body))} }
	if Answers(call, result) != "" {
		return all(injection{hold: UserWords, label: "the user's answer", adds: true})
	}
	if status := result.Outcome.Status; call == nil || body == "" || status == transcript.Failed || status == transcript.Denied {
		return nil
	}
	skill := Skill
	if PointsBack(result) {
		skill = Reuse
	}
	switch {
	case Canonical(call.Tool) == planTool.name:
		mode := injection{hold: Mode, label: planMode}
		if hasPrefix(body, "Entered plan mode", "Plan mode is now active", "Switching to Plan mode") {
			return all(mode)
		}
		if hasPrefix(body, "User has approved", "User approved", "Exited plan mode", "Plan approved") {
			return append(all(injection{hold: ApprovedPlan, label: "approved plan"}), mode.notice(body, 0, len(firstLine(body))))
		}
	case LoadsSkill(call) && LaunchedSkill(result) == "":
		name := skillName(field(object(call.Text), "skill", "name", "skill_name", "command").String())
		return all(injection{hold: skill, label: skillLabel, name: func(string) string { return name }})
	case strings.Contains(call.Text, skillFile):
		// Codex and Pi load a skill by reading its file, at times a part in each call.
		if first, key := FilesRead(call, result, skillFile); key != "" {
			name := path.Base(path.Dir(strings.ReplaceAll(first, `\`, "/")))
			return []Notice{{To: len(body), Hold: Skill, Label: SkillFileLabel, Name: name, Key: key, Imitable: true}}
		}
	}
	return nil
}

const skillFile = "SKILL.md"

// SkillFileLabel is the label of a skill that the agent read for itself, and can read again.
const SkillFileLabel = "skill file"

// FilesRead finds the files with that name whose text a result shows. It gives
// the first, and a key that a later read of the same parts shares, or "" for none.
func FilesRead(call, result *transcript.Event, name string) (first, key string) {
	if PointsBack(result) {
		return "", ""
	}
	var parts []string
	for _, op := range FileOps(call, result) {
		for _, file := range append([]string{op.Path}, op.Among...) {
			if op.Verb == Saw && strings.HasSuffix(file, name) {
				first, parts = cmp.Or(first, file), append(parts, file+":"+strconv.Itoa(max(1, op.Line)))
			}
		}
	}
	return first, strings.Join(distinct(parts), " ")
}

// LaunchedSkill names the skill whose body is the message after a result, or gives "".
func LaunchedSkill(result *transcript.Event) string {
	name, ok := strings.CutPrefix(result.Text, "Launching skill: ")
	if !ok || !LoadsSkill(result) {
		return ""
	}
	return skillName(firstLine(name))
}

// SkillBody reads a whole message as the body of the skill or command with that name.
func SkillBody(name string, ev *transcript.Event) Notice {
	return injection{hold: Skill, label: skillLabel, name: func(string) string { return skillName(name) }}.notice("", 0, len(ev.Text))
}

// skillName drops the folder or plugin, which a client gives in some places and not others.
func skillName(name string) string {
	name = strings.TrimRight(strings.TrimSpace(name), `/\`)
	return name[strings.LastIndexAny(name, `/\:`)+1:]
}

// RelayedWords gives what the user typed during a call, from the notices of a
// message that passes it on.
func RelayedWords(role transcript.Role, ev *transcript.Event) string {
	var said []string
	for _, n := range MessageNotices(role, ev) {
		if n.Hold == UserWords {
			_, words, _ := strings.Cut(strings.TrimSuffix(ev.Text[n.From:n.To], "</system-reminder>"), ":\n")
			for _, coda := range []string{"\n\nThis is how Claude Code surfaces", "\n\nIMPORTANT: After completing", "\n\nPlease address this message"} {
				words, _, _ = strings.Cut(words, coda)
			}
			said = append(said, strings.TrimSpace(words))
		}
	}
	return strings.Join(said, "\n")
}

// relays reports whether an event that the user did not type holds the user's words.
func relays(role transcript.Role, ev *transcript.Event) bool {
	isWords := func(n Notice) bool { return n.Hold == UserWords }
	if ev.Kind == transcript.Result {
		return slices.ContainsFunc(ResultNotices(&transcript.Event{Tool: ev.Tool}, ev), isWords)
	}
	return ev.Origin == transcript.Injected && strings.Contains(ev.Text, "The user sent ") && slices.ContainsFunc(MessageNotices(role, ev), isWords)
}

// lineAfter gives a name function for what follows lead on the first line.
func lineAfter(lead string) func(string) string {
	return func(text string) string {
		name := strings.TrimSuffix(strings.TrimPrefix(firstLine(text), lead), ":")
		name, _, _ = strings.Cut(name, " (")
		return strings.TrimSpace(name)
	}
}

// quotedName reads the name attribute of a text's opening tag.
func quotedName(text string) string {
	return skillName(cmp.Or(between(firstLine(text), `name="`, `"`), firstLine(text)))
}

// commonInjections are those that several clients write, or a client with no others.
var commonInjections = append([]injection{
	{opening: "Plan mode is active", hold: Mode, label: planMode},
	{opening: "# Plan Mode - System Reminder", hold: Mode, label: planMode},
	{opening: "Your operational mode has changed", hold: Mode, label: planMode},
	{opening: "Plan mode is no longer active", hold: Mode, label: planMode},
	{opening: "Instructions from: ", hold: Instructions, label: "instruction file", name: lineAfter("Instructions from: ")},
	{opening: "--- Newly Discovered Project Context ---", hold: Instructions, label: "instruction file", adds: true},
	{opening: "<REPOSITORY_INSTRUCTIONS>", hold: Instructions, label: "repository instructions"},
	{opening: `<skill name="`, hold: Skill, label: skillLabel, name: quotedName},
	{opening: `<skill-context name="`, hold: Skill, label: skillLabel, name: quotedName},
	{opening: "This is the Gemini CLI. We are setting up", hold: Context, label: "environment"},
	{opening: "This is the Qwen Code. We are setting up", hold: Context, label: "environment"},
	{opening: "<session_context>", hold: Context, label: "environment"},
	{opening: "Current runtime context.", hold: Context, label: "environment"},
	{opening: "IMPORTANT: The tools listed below are deferred", hold: Context, label: "deferred tools"},
	{opening: "<qwen:user-prompt-submit-context>", hold: Context, label: "prompt hook"},
	{opening: "<hook_context>", hold: Context, label: "prompt hook"},
	{opening: "Called the Read tool with the following input:", hold: Attachment, label: "attached file", adds: true},
}, passing(
	"<environment_details>", "<system_notification>", "<system-notification>", "<current_datetime>", "<sql_tables>", "<reminder>",
	"<system>CHECKPOINT ", "System: Please continue.", "The TodoList tool has not been updated", toolMediaLead,
	"The following tool was executed by the user", "New Terminal Output:", "Current terminal state:",
	"Added workspace context", "Retrieving content for:",
)...)
