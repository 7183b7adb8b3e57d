package clients

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// A pipeline is stages of a command that are joined by "|".
type pipeline []*stage

func pipelines(command string) (all []pipeline) {
	piped := false
	for _, s := range split(command) {
		if piped {
			all[len(all)-1] = append(all[len(all)-1], s)
		} else {
			all = append(all, pipeline{s})
		}
		piped = strings.HasSuffix(command[:s.end], "|") && !strings.HasSuffix(command[:s.end], "||")
	}
	return all
}

// shellOps gives the files that a command showed and changed.
func shellOps(command string, result *transcript.Event) (ops []FileOp) {
	all := pipelines(command)
	lastRead := -1
	var later []FileOp // changes that follow the last read
	for i, p := range all {
		// Paths are joined to the folder of a leading cd alone.
		if i > 0 && len(p[0].words) > 0 && p[0].words[0] == "cd" {
			return append(append(ops, later...), changesAnywhere(all[i:])...)
		}
		if _, ok := p.listing(); ok || p.diffsWorkTree() {
			ops, later, lastRead = append(ops, later...), nil, i
		}
		for _, s := range p {
			later = append(later, s.changes(len(p) > 1)...)
		}
	}
	if lastRead >= 0 && result != nil {
		ops = append(ops, shellReads(all, result)...)
	}
	return append(ops, later...)
}

// changesAnywhere stands for the changes of commands whose folder is unknown.
func changesAnywhere(all []pipeline) []FileOp {
	if slices.ContainsFunc(slices.Concat(all...), func(s *stage) bool { return len(s.changes(true)) > 0 }) {
		return []FileOp{{Verb: Disturbed}}
	}
	return nil
}

// changes gives what a simple command does to files.
func (s *stage) changes(piped bool) (ops []FileOp) {
	var a Action
	a.readStages([]*stage{s}, 0)
	words := unwrapRunners(s.words)
	name, args := "", []string(nil)
	if len(words) > 0 {
		name, args = program(words[0]), words[1:]
	}
	files := operands(args)
	switch {
	case name == "apply_patch" || name == "applypatch":
		return patchOps(s.input + strings.Join(args, "\n"))
	case name == "cat" && len(args) == 0 && !piped && s.literal && !s.appends && len(a.Changed) == 1:
		return []FileOp{{Verb: Wrote, Path: a.Changed[0], Text: unixLines(s.input)}}
	case name == "rm" && plainFiles(files) && !contains(strings.Join(args, " "), "-r", "-R", "-fr"):
		for _, file := range files {
			ops = append(ops, FileOp{Verb: Removed, Path: file})
		}
	case name == "mv" || name == "cp":
		a.write(files)
	default:
		ops = s.rewrites(name, args)
	}
	for _, file := range a.Changed {
		ops = append(ops, FileOp{Verb: Disturbed, Path: file})
	}
	return ops
}

func plainFiles(files []string) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return strings.ContainsAny(file, "$*?`{\n") })
}

// listing is a pipeline that prints lines of files as they are.
type listing struct {
	files    []string
	first    int // the first line's number, or 0 if it is unknown
	most     int // lines that it can print, or 0 for no limit
	numbered bool
}

// listing reads cat, nl, sed -n, head and tail, alone or piped into each other.
func (p pipeline) listing() (listing, bool) {
	l := listing{first: 1}
	for i, s := range p {
		if len(s.words) == 0 || slices.ContainsFunc(s.writes, func(file string) bool { return file != "/dev/null" }) {
			return l, false
		}
		files, ok := l.narrow(program(s.words[0]), s.words[1:])
		if !ok || i == 0 && !plainFiles(files) || i > 0 && len(files) > 0 {
			return l, false
		}
		l.files = append(l.files, files...)
	}
	return l, true
}

// narrow applies one program to the listing, and gives the files that it names.
func (l *listing) narrow(name string, args []string) (files []string, ok bool) {
	files = operands(args)
	flags := strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !hasPrefix(arg, "-") }), " ")
	switch name {
	case "cat", "nl", "get-content":
		l.numbered = flags == "-n" || flags == "-ba"
		return files, l.numbered || name != "nl" && (flags == "" || flags == "-Raw")
	case "sed", "gsed":
		if flags != "-n" || len(files) == 0 {
			return nil, false
		}
		return files[1:], l.keepRanges(files[0])
	case "head", "tail":
		count := strings.TrimLeft(flags, "-n")
		if flags == "" {
			count = "10"
		} else if flags == "-n" && len(files) > 0 {
			count, files = files[0], files[1:]
		}
		n, err := strconv.Atoi(count)
		switch {
		case err != nil || n <= 0:
			return nil, false
		case name == "head":
			l.keep(1, n)
		case hasPrefix(count, "+"):
			l.keep(n, 0)
		default:
			l.first, l.most = 0, n
		}
		return files, true
	}
	return nil, false
}

// keepRanges applies a sed script such as "10,20p". Only line numbers in the
// output can tell several ranges apart.
func (l *listing) keepRanges(script string) bool {
	if contains(script, ";") && l.numbered {
		l.first, l.most = 0, 0
		return strings.Trim(script, "0123456789,p; ") == ""
	}
	lines, ok := strings.CutSuffix(script, "p")
	from, to, isRange := strings.Cut(lines, ",")
	if !isRange {
		to = from
	}
	first, err := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if !ok || err != nil || first < 1 || last < first && to != "$" {
		return false
	}
	l.keep(first, max(0, last-first+1))
	return true
}

// keep narrows the listing to count lines from its line first, or all from there if count is 0.
func (l *listing) keep(first, count int) {
	if l.first > 0 {
		l.first += first - 1
	}
	if left := max(1, l.most-first+1); l.most > 0 && (count == 0 || left < count) {
		count = left
	}
	l.most = count
}

func filesShown(all []pipeline) (files []string) {
	for _, p := range all {
		if l, ok := p.listing(); ok {
			files = append(files, l.files...)
		}
	}
	return distinct(files)
}

var silentPrograms = setOf(`cd set export test [ true`)

// shellReads shares a command's output among the files that it lists. If there
// is more than one way to do so, the output is given as one.
func shellReads(all []pipeline, result *transcript.Event) []FileOp {
	output := unixLines(Output(result.Text))
	if hasPrefix(output, "Warning: truncated output") {
		_, output, _ = strings.Cut(output, "\n\n")
	}
	lines := splitLines(output)
	printing := slices.DeleteFunc(slices.Clone(all), func(p pipeline) bool {
		return len(p[0].words) == 0 || silentPrograms[p[0].words[0]]
	})
	failed := wentWrong(result) || hasPrefix(output, "cat: ", "sed: ", "nl: ", "head: ", "tail: ")
	if len(lines) == 0 || hasPrefix(output, notFileText...) || failed && (len(printing) == 1 || len(lines) < 3) {
		return nil
	}
	var ops []FileOp
	if showsWorkTreeDiff(all) {
		ops, lines = cutDiffs(lines)
	}
	files := filesShown(all)
	if len(files) == 0 {
		return ops
	}
	if shared, ok := shareOutput(printing, lines); ok && !failed && !slices.ContainsFunc(all, pipeline.diffsWorkTree) {
		return shared
	}
	for _, op := range plainRuns(files[0], lines, 0) {
		op.Among = slices.Clone(files)
		ops = append(ops, op)
	}
	return ops
}

// shareOutput gives each listing its lines. With several, each must have
// printed all that it could, or its end is unknown.
func shareOutput(printing []pipeline, lines []string) (ops []FileOp, ok bool) {
	for _, p := range printing {
		l, isListing := p.listing()
		own := lines
		switch {
		case !isListing || len(l.files) > 1:
			return nil, false
		case len(printing) == 1:
		case l.most == 0 || l.most > len(lines):
			return nil, false
		default:
			own = lines[:l.most]
		}
		lines = lines[len(own):]
		runs := plainRuns(l.files[0], own, l.first)
		if l.numbered {
			runs, _ = runsWith("\t", l.files[0], own)
		}
		if len(runs) == 1 && l.first > 0 && !slices.ContainsFunc(own, cutsLine) {
			runs[0].ToEnd = l.most == 0 || len(own) < l.most
		}
		ops = append(ops, runs...)
	}
	return ops, len(lines) == 0
}
