package clients

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// A read tool stops after this many lines unless it is told otherwise.
const usualReadLines = 2_000

// toolRead gives the text that a read tool showed.
func toolRead(args gjson.Result, result *transcript.Event) []FileOp {
	file := field(args, pathFields...).Str
	text := unixLines(bare(result.Text))
	if file == "" || result.Images > 0 || strings.HasSuffix(file, ".ipynb") || hasPrefix(text, notFileText...) ||
		contains(text[:min(len(text), 1_000)], "<type>directory</type>") {
		return nil
	}
	first, count := askedLines(args)
	lines := splitLines(text)
	ops, notes := numberedRuns(file, lines, first)
	if len(ops) == 0 {
		lines, notes = withoutReadNotes(lines)
		ops = plainRuns(file, lines, first)
		for i := range ops {
			ops[i].Unnumbered = true
		}
	}
	notes += result.Text[len(bare(result.Text)):]
	if len(ops) == 1 && !contains(notes, "truncated", "more lines", "to continue", "PARTIAL", "Max ") && !slices.ContainsFunc(lines, Cut) {
		ops[0].ToEnd = contains(notes, "End of file") || strings.Count(ops[0].Text, "\n")+1 < count
	}
	return ops
}

// notFileText opens the results in which a read tool gives something else.
var notFileText = []string{
	"<persisted-output>", "<system-reminder>", "File unchanged since", "Wasted call", "File content (", "Read image file",
	"Here's the files and directories", "Cannot display content of binary file", "Binary content", "PDF file read",
}

// askedLines gives the first line that a read asks for, or 0 if it counts from
// the end, and the most lines that it can get.
func askedLines(args gjson.Result) (first, count int) {
	start := int(field(args, "offset", "line_offset", "start_line", "startLine", "view_range.0").Int())
	count = int(field(args, "limit", "n_lines", "head").Int())
	if last := int(field(args, "end_line", "endLine", "view_range.1").Int()); last > 0 {
		count = last - max(1, start) + 1
	}
	if count <= 0 || count > usualReadLines {
		count = usualReadLines
	}
	if start < 0 || args.Get("tail").Exists() {
		return 0, count
	}
	return max(1, start), count
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// numberMarks part a line's number from its text, each in some client.
var numberMarks = []string{"\t", "→", ": ", "| ", ". ", ":"}

// cutNumber splits off a line's number. Clients trim the mark from an empty line.
func cutNumber(line, mark string) (number int, text string, ok bool) {
	line = strings.TrimLeft(line, " ")
	digits := leading(line, isDigit)
	text, ok = strings.CutPrefix(line[len(digits):], mark)
	if !ok && text != strings.TrimSpace(mark) || digits == "" {
		return 0, "", false
	}
	if !ok {
		text = ""
	}
	number, err := strconv.Atoi(digits)
	return number, text, err == nil
}

// WithoutNumber gives a line without the number that a read may have put before it.
func WithoutNumber(line string) string {
	for _, mark := range numberMarks {
		if _, text, ok := cutNumber(line, mark); ok {
			return text
		}
	}
	return line
}

// numberedRuns gives each run of numbered lines, and the client's notes around
// them. It gives none if the numbers are the file's own, as in a list or a table.
func numberedRuns(file string, lines []string, first int) (ops []FileOp, notes string) {
	const mostHeaderLines, mostNoteLines = 5, 12
	for _, mark := range numberMarks {
		opens := slices.IndexFunc(lines[:min(len(lines), mostHeaderLines)], func(line string) bool {
			// Clients differ on whether an offset counts from 0 or from 1.
			number, _, ok := cutNumber(line, mark)
			return ok && (first == 0 || first-1 <= number && number <= first+1)
		})
		if opens < 0 || opens > 0 && !hasPrefix(lines[0], "<", "[", "Here's the result of running") {
			continue
		}
		ops, other := runsWith(mark, file, lines)
		if len(other) <= mostNoteLines && (mark != ". " || len(other) == 0) {
			return ops, strings.Join(other, "\n")
		}
	}
	return nil, ""
}

// runsWith gives the runs of lines whose numbers follow one another, and the lines that have none.
func runsWith(mark, file string, lines []string) (ops []FileOp, other []string) {
	var run []string
	start := 0
	endRun := func() {
		if len(run) > 0 {
			ops = append(ops, FileOp{Verb: Saw, Path: file, Line: start, Text: strings.Join(run, "\n")})
		}
		run = nil
	}
	for _, line := range lines {
		number, text, ok := cutNumber(line, mark)
		if !ok || cutsLine(text) {
			other = append(other, line)
			continue
		}
		if len(run) == 0 || number != start+len(run) {
			endRun()
			start = number
		}
		run = append(run, text)
	}
	endRun()
	return ops, other
}

// cutsLine reports whether a client took something out of this line.
func cutsLine(line string) bool {
	return Cut(line) || strings.HasSuffix(line, "... [truncated]") || contains(line, "... (line truncated to ")
}

// withoutReadNotes parts unnumbered text from what the client says of its range.
func withoutReadNotes(lines []string) (text []string, notes string) {
	const mostHeaderLines = 8
	head := lines[:min(len(lines), mostHeaderLines)]
	if hasPrefix(strings.TrimSpace(strings.Join(head, "\n")), "IMPORTANT: The file content has been truncated", "Showing lines ", "[File content truncated") {
		end := slices.IndexFunc(head, func(line string) bool { return hasPrefix(line, "---") })
		lines = lines[max(end, 0)+1:]
		if end > 0 && head[end] == "---" && len(lines) > 0 && lines[0] == "" {
			lines = lines[1:]
		}
		return lines, "truncated"
	}
	if n := len(lines); n > 1 && lines[n-2] == "" && hasPrefix(lines[n-1], "[", "... (") && contains(lines[n-1], "offset=", "view_range") {
		return lines[:n-2], "truncated"
	}
	return lines, ""
}

// plainRuns gives unnumbered lines that start at first. After a place where the
// client cut them, their numbers are unknown.
func plainRuns(file string, lines []string, first int) (ops []FileOp) {
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, cutsLine)
		if end < 0 {
			end = len(lines)
		}
		if end > 0 {
			ops = append(ops, FileOp{Verb: Saw, Path: file, Line: first, Text: strings.Join(lines[:end], "\n")})
		}
		lines, first = lines[min(end+1, len(lines)):], 0
	}
	return ops
}
