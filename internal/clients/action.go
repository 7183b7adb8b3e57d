package clients

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Action is what a call asks for. It says nothing of whether that happened.
type Action struct {
	Class   Class
	Arg     string          // the telling argument, on one line and unclipped
	Command string          // the whole shell command
	Folder  string          // where the command runs, if the call says
	Changed []string        // the files that it writes, as the call spells them
	Deleted map[string]bool // those of them that a patch deletes

	Steps   []Step // a whole to-do list, unless Partial
	Partial bool   // Steps holds one step to add (it has no ID) or to update
	Plan    string // a plan in prose

	Test    bool   // it runs tests
	Commit  bool   // it runs git commit
	Effect  bool   // it changes something outside the conversation
	Subject string // the first line of the commit's message
	Session string // the running process that it continues; see [Running]
}

// Step is one item of a to-do list. An update leaves empty what it does not change.
type Step struct {
	Text   string
	Status string // "done", "doing" or "todo"; "dropped" in an update that deletes the step
	ID     string
}

var pathFields = []string{"file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file", "filename", "file", "paths"}

// readFields also has the list of a tool that reads several files.
var readFields = slices.Concat(pathFields, []string{"files.#.path"})

// Describe reads a call's tool and arguments.
func Describe(call *transcript.Event) Action {
	t, args := lookUp(call.Tool), object(call.Text)
	a := Action{Class: t.class}
	switch t.class {
	case Shell:
		a.readShell(call, args)
	case Read:
		a.Arg = strings.Join(stringsOf(field(args, readFields...)), ", ")
	case Search:
		where := strings.Join(stringsOf(field(args, "path", "paths", "dir_path", "directory", "dir")), ", ")
		a.Arg = join(" in ", strings.Join(stringsOf(field(args, "pattern", "query", "queries", "regex", "search_term")), ", "),
			join(" ", where, field(args, "glob", "include").String()))
	case Edit:
		a.readEdit(call.Text, args)
	case Plan:
		a.readPlan(strings.ToLower(call.Tool), args)
	case Agent:
		a.Arg = field(args, "description", "summary", "task_name", "task", "message", "prompt").String()
	case Web:
		a.Arg = field(args, "url", "query", "prompt", "requests.0.url").String()
	case Other:
		a.Arg = field(args, "questions.0.question", "question").Str
		a.Effect = changesThings(call.Tool, args)
	case Recall:
	}
	if a.Arg == "" {
		a.Arg = shortArguments(call.Text, args)
	}
	a.Arg, a.Changed = textutil.OneLine(a.Arg), distinct(a.Changed)
	a.Effect = a.Effect || len(a.Changed) > 0
	return a
}

// join puts sep between a and b, if there are both.
func join(sep, a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + sep + b
}

func (a *Action) readShell(call *transcript.Event, args gjson.Result) {
	if script := scriptOf(call, args); script != "" {
		a.readScript(script)
		return
	}
	if !args.Exists() {
		a.readCommand(call.Text)
		return
	}
	a.Folder = field(args, "workdir", "cwd", "directory", "dir_path", "working_directory").Str
	switch command := field(args, "command", "cmd", "commands", "script", "keystrokes", "action.command"); {
	case command.IsArray() && args.Get("commands").Exists():
		a.readCommand(strings.Join(stringsOf(command), "\n"))
	case command.IsArray():
		a.readCommand(quoteWords(stringsOf(command)))
	case command.Exists():
		a.readCommand(command.String())
	default:
		a.continueSession(field(args, "session_id", "cell_id", "bash_id", "task_id", "shellId", "sessionId").String(),
			field(args, "chars", "input").Str)
	}
}

func (a *Action) continueSession(id, input string) {
	if id == "" {
		return
	}
	input = strings.NewReplacer("\x03", "^C", "\x04", "^D").Replace(input)
	a.Session, a.Arg = id, join(": ", "session "+id, strings.TrimSpace(input))
}

func (a *Action) readEdit(text string, args gjson.Result) {
	path := field(args, pathFields...).Str
	switch {
	case path == "":
		a.readPatch(cmp.Or(field(args, "input", "patch", "patchText").Str, text))
		a.Arg, a.Effect = strings.Join(distinct(a.Changed), ", "), true
	case args.Get("command").Str == "view":
		a.Class, a.Arg = Read, path
	default:
		a.Arg, a.Changed = path, []string{path}
	}
}

// readPatch notes the files that a patch in apply_patch's format names.
func (a *Action) readPatch(patch string) {
	for line := range strings.Lines(patch) {
		file, ok := cutPrefix(line, "*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
		if !ok {
			continue
		}
		file = strings.TrimSpace(file)
		a.Changed = append(a.Changed, file)
		delete(a.Deleted, file) // a rewrite deletes a file and adds it
		if hasPrefix(line, "*** Delete") {
			if a.Deleted == nil {
				a.Deleted = map[string]bool{}
			}
			a.Deleted[file] = true
		}
	}
}

func (a *Action) readPlan(tool string, args gjson.Result) {
	list := field(args, "todos", "plan", "task_list", "items")
	if list.Type == gjson.String && hasPrefix(list.Str, "[{") { // models sometimes encode the list twice
		list = gjson.Parse(list.Str)
	}
	switch {
	case tool == "taskcreate":
		step := Step{Text: field(args, "subject", "description").Str, Status: "todo"}
		a.Steps, a.Partial, a.Arg = []Step{step}, true, step.Text
	case tool == "taskupdate":
		step := Step{Text: args.Get("subject").Str, ID: field(args, "taskId", "id").String()}
		if status := args.Get("status").Str; status != "" {
			step.Status = stepStatus(status)
		}
		a.Steps, a.Partial = []Step{step}, true
	case list.IsArray():
		steps := []Step{}
		for _, item := range list.Array() {
			text := cmp.Or(item.Str, field(item, "content", "step", "title", "description", "text").Str)
			steps = append(steps, Step{text, stepStatus(item.Get("status").Str), item.Get("id").String()})
		}
		a.setSteps(steps)
	default:
		a.Plan = list.Str
		a.Arg = strings.TrimLeft(firstLine(strings.TrimSpace(a.Plan)), "# ")
	}
}

// setSteps takes a whole list, whose telling part is the step in hand.
func (a *Action) setSteps(steps []Step) {
	a.Steps = []Step{}
	for _, step := range steps {
		if step.Status != "dropped" {
			a.Steps = append(a.Steps, step)
		}
	}
	for _, status := range []string{"doing", "todo"} {
		if i := slices.IndexFunc(steps, func(s Step) bool { return s.Status == status }); i >= 0 {
			a.Arg = cmp.Or(a.Arg, steps[i].Text)
		}
	}
	a.Arg = cmp.Or(a.Arg, "nothing left to do")
}

func stepStatus(status string) string {
	switch strings.ToLower(status) {
	case "completed", "complete", "done":
		return "done"
	case "in_progress", "in-progress", "in progress", "doing", "active":
		return "doing"
	case "deleted", "cancelled", "canceled":
		return "dropped"
	}
	return "todo"
}

const shortArgumentBytes = 200

// shortArguments lists the short arguments as k=v, or else gives the first text.
func shortArguments(text string, args gjson.Result) string {
	if !args.Exists() {
		return text
	}
	var pairs []string
	long := ""
	args.ForEach(func(name, value gjson.Result) bool {
		switch s := value.String(); {
		case s == "":
		case len(s) <= shortArgumentBytes:
			pairs = append(pairs, name.Str+"="+s)
		case long == "" && value.Type == gjson.String:
			long = name.Str + "=" + s
		}
		return true
	})
	return cmp.Or(strings.Join(pairs, " "), long)
}

var (
	changingVerbs = setOf(`create update delete remove add set put post patch write edit send merge push publish deploy
		insert upsert upload move rename close reopen cancel submit approve assign comment reply archive book modify
		transfer refund pay save install restart apply commit revoke grant invite exchange destroy drop`)
	readingVerbs = setOf(`get list search read fetch find query view show describe check lookup count download`)
)

// changesThings judges an unknown tool by the first verb in its name.
func changesThings(tool string, args gjson.Result) bool {
	if i := strings.LastIndex(tool, "__"); i >= 0 {
		tool = tool[i+2:]
	}
	var spaced strings.Builder
	for i, r := range tool {
		if !unicode.IsLetter(r) || i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(tool[i-1])) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	for word := range strings.FieldsSeq(spaced.String()) {
		if changingVerbs[word] || readingVerbs[word] {
			return changingVerbs[word]
		}
	}
	return changingMethods[strings.ToUpper(args.Get("method").Str)]
}
