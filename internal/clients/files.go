package clients

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// FileVerb says what a call showed of a file, or did to it.
type FileVerb int

// The verbs.
const (
	Saw       FileVerb = iota // Text is a run of the file's lines
	Wrote                     // Text is the whole of the file
	Replaced                  // Text took the place of Old
	Removed                   // the file is gone
	Moved                     // the file is now at Text
	Disturbed                 // it may have changed in a way that the call does not show
)

// FileOp is one thing that a call showed of a file, or did to it.
type FileOp struct {
	Verb FileVerb
	Path string // joined to the call's folder, if it states one; "" if Disturbed means any file
	Text string // without line numbers, and with "\n" for each line end

	// Of Saw.
	Line       int      // the number of the first line, or 0 if it is unknown
	Unnumbered bool     // a read tool gave no numbers, so Line and ToEnd go by what was asked
	ToEnd      bool     // the last line is the file's last
	Among      []string // if set, Text is a command's output, with lines of these files somewhere in it

	// Of Replaced.
	Old        string
	Everywhere bool // every occurrence was replaced
	WholeLines bool // Old and Text are whole lines, as in a patch

	// Of Disturbed.
	By     string // what may have changed it, in our own words, or ""
	Ending string // if set, only files whose extension starts so

	fromRoot bool // Path starts at the repository's root, not at the call's folder
}

// FileOps gives what a call and its result say about files, in order. With a
// nil result it gives only the changes that the call asks for.
func FileOps(call, result *transcript.Event) []FileOp {
	if result != nil && result.Outcome.Status == transcript.Denied {
		return nil
	}
	a, args := Describe(call), object(call.Text)
	var ops []FileOp
	switch {
	case a.Class == Agent:
		return agentOps(args)
	case a.Class == Read && result != nil && args.Get("files").IsArray():
		return clineReads(args.Get("files").Array(), result)
	case a.Class == Read && result != nil && !wentWrong(result):
		return toolRead(args, result)
	case ClassOf(call.Tool) == Edit && a.Class == Edit:
		ops = toolEdit(call, args)
	case ClassOf(call.Tool) == Shell:
		ops = append(scriptPatches(scriptOf(call, args)), shellOps(a.Command, result)...)
	}
	// Part of a failed call may have run, and a refused edit hints that the file has changed.
	failed := result != nil && wentWrong(result)
	for i := range ops {
		op := &ops[i]
		if failed && op.Verb != Saw && op.Verb != Disturbed {
			*op = FileOp{Verb: Disturbed, Path: op.Path, By: "a call that failed"}
		}
		if !op.fromRoot {
			op.Path = inFolder(a.Folder, op.Path)
		}
		for j := range op.Among {
			op.Among[j] = inFolder(a.Folder, op.Among[j])
		}
		if op.Verb == Moved {
			op.Text = inFolder(a.Folder, op.Text)
		}
	}
	return ops
}

// ReadsFiles reports whether the call asks for the text of a file.
func ReadsFiles(call *transcript.Event) bool {
	a := Describe(call)
	all := pipelines(a.Command)
	return a.Class == Read || len(filesShown(all)) > 0 || showsWorkTreeDiff(all)
}

// wentWrong reports whether a result must not be taken for a file's text or an
// edit's receipt. Where the format has no error flag it goes by the opening
// words. That sets no outcome: a wrong guess only costs a copy.
func wentWrong(result *transcript.Event) bool {
	if status := result.Outcome.State(); status != transcript.Unknown {
		return status != transcript.OK
	}
	text := strings.TrimSpace(Output(result.Text))
	return isInterruption(text, Other) || hasPrefix(strings.ToLower(firstLine(text)),
		"error", "<system>error", "failed", "could not ", "cannot ", "file not found", "file does not exist", "enoent",
		"no replacement", "no match", "invalid ", "apply_patch verification failed", "[no result")
}

func inFolder(folder, file string) string {
	if folder == "" || file == "" || hasPrefix(file, "/", "~", `\`) || len(file) > 1 && file[1] == ':' {
		return file
	}
	return path.Join(folder, file)
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// toolEdit reads the arguments of an edit or write tool.
func toolEdit(call *transcript.Event, args gjson.Result) []FileOp {
	file := field(args, pathFields...).Str
	if file == "" {
		if ops := patchOps(cmp.Or(field(args, "input", "patch", "patchText").Str, call.Text)); len(ops) > 0 {
			return ops
		}
		return []FileOp{{Verb: Disturbed}}
	}
	unexplained := []FileOp{{Verb: Disturbed, Path: file}}
	content := field(args, "content", "file_text", "contents")
	if call.Tool == "editor" && !field(args, "old_text", "insert_line").Exists() {
		content = args.Get("new_text") // Cline then makes the file, or fails if it is there
	}
	if content.Type == gjson.String {
		if args.Get("mode").Str == "append" || args.Get("append").Bool() {
			return unexplained
		}
		return []FileOp{{Verb: Wrote, Path: file, Text: unixLines(content.Str)}}
	}
	edits := []gjson.Result{args}
	if list := field(args, "edits", "edit"); list.Exists() {
		edits = list.Array()
	}
	var ops []FileOp
	for _, edit := range edits {
		old := field(edit, "old_string", "oldString", "old_str", "oldText", "old_text", "old", "search").Str
		if old == "" {
			return unexplained
		}
		ops = append(ops, FileOp{
			Verb: Replaced, Path: file, Old: unixLines(old),
			Text: unixLines(field(edit, "new_string", "newString", "new_str", "newText", "new_text", "new", "replace").Str),
			Everywhere: field(edit, "replace_all", "replaceAll", "replace-all", "allow_multiple").Bool() ||
				edit.Get("expected_replacements").Int() > 1,
		})
	}
	return ops
}

// scriptPatches reads the patches in a Codex code-mode script.
func scriptPatches(script string) (ops []FileOp) {
	for _, value := range literals(script) {
		if hasPrefix(strings.TrimSpace(value), "*** Begin Patch") {
			ops = append(ops, patchOps(value)...)
		}
	}
	return ops
}

// patchOps reads a patch in apply_patch's format. Each hunk is one replacement.
func patchOps(patch string) (ops []FileOp) {
	var file string
	var adding bool
	var before, after []string
	endHunk := func() {
		switch {
		case file == "":
		case adding:
			ops = append(ops, FileOp{Verb: Wrote, Path: file, Text: strings.Join(after, "\n")})
		case len(before)+len(after) > 0:
			ops = append(ops, FileOp{
				Verb: Replaced, Path: file, Old: strings.Join(before, "\n"), Text: strings.Join(after, "\n"), WholeLines: true,
			})
		}
		before, after, adding = nil, nil, false
	}
	for line := range strings.SplitSeq(strings.TrimRight(unixLines(patch), "\n"), "\n") {
		if header, ok := strings.CutPrefix(line, "*** "); ok {
			endHunk()
			verb, name, _ := strings.Cut(header, ": ")
			name = strings.TrimSpace(name)
			switch verb {
			case "Add File", "Update File":
				file, adding = name, verb == "Add File"
			case "Move to":
				ops, file = append(ops, FileOp{Verb: Moved, Path: file, Text: name}), name
			case "Delete File":
				ops, file = append(ops, FileOp{Verb: Removed, Path: name}), ""
			case "End Patch":
				file = ""
			}
			continue
		}
		switch {
		case hasPrefix(line, "@@"):
			endHunk()
		case hasPrefix(line, "+"):
			after = append(after, line[1:])
		case hasPrefix(line, "-"):
			before = append(before, line[1:])
		default:
			line = strings.TrimPrefix(line, " ")
			before, after = append(before, line), append(after, line)
		}
	}
	endHunk()
	return ops
}
