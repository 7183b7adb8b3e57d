package clients

import (
	"slices"
	"strconv"
	"strings"
)

// diffsWorkTree reports whether the pipeline is a git diff whose new side is the files as they are.
func (p pipeline) diffsWorkTree() bool {
	if len(p[0].words) == 0 || program(p[0].words[0]) != "git" {
		return false
	}
	if len(p) > 1 { // a filter could take lines out of the middle of a hunk
		if len(p) > 2 || len(p[1].words) == 0 || p[1].words[0] != "head" && p[1].words[0] != "sed" {
			return false
		}
	}
	sub, args := subcommand(p[0].words[1:])
	if i := slices.Index(args, "--"); i >= 0 {
		args = args[:i]
	}
	revisions := 0
	for _, arg := range args {
		switch {
		case contains(arg, ".."), hasPrefix(arg, "--cached", "--staged", "--no-index", "-R", "--word-diff", "--color-words"):
			return false
		case !hasPrefix(arg, "-") && !contains(arg, ".") && !strings.HasSuffix(arg, "/"):
			revisions++
		}
	}
	return sub == "diff" && revisions < 2
}

// showsWorkTreeDiff reports whether the command has diffs, and all are of the files as they are.
func showsWorkTreeDiff(all []pipeline) (found bool) {
	for _, p := range all {
		if p.diffsWorkTree() {
			found = true
		} else if words := p[0].words; slices.Contains(words, "diff") || slices.Contains(words, "show") {
			return false
		}
	}
	return found
}

// cutDiffs gives the new side of each hunk in the lines, and the lines that are in no diff.
func cutDiffs(lines []string) (ops []FileOp, rest []string) {
	file := ""
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		first, count, isHunk := newSide(line)
		switch {
		case hasPrefix(line, "diff --git "):
			file = ""
		case hasPrefix(line, "+++ b/"):
			file = strings.TrimSpace(line[len("+++ b/"):])
		case isHunk && file != "":
			var text []string
			for len(text) < count && i+1 < len(lines) && hasPrefix(lines[i+1], " ", "+", "-", `\`) && !cutsLine(lines[i+1]) {
				i++
				if hasPrefix(lines[i], " ", "+") {
					text = append(text, lines[i][1:])
				}
			}
			if len(text) < count { // it was cut, so later hunks may be another file's
				file = ""
			} else if count > 0 {
				ops = append(ops, FileOp{Verb: Saw, Path: file, Line: first, Text: strings.Join(text, "\n"), fromRoot: true})
			}
		case !hasPrefix(line, "--- a/", "index "):
			rest = append(rest, line)
		}
	}
	return ops, rest
}

// newSide reads the second range of a header such as "@@ -3,7 +3,8 @@".
func newSide(line string) (first, count int, ok bool) {
	if !hasPrefix(line, "@@ -") {
		return 0, 0, false
	}
	start, length, counted := strings.Cut(between(line, " +", " @@"), ",")
	if !counted {
		length = "1"
	}
	first, err := strconv.Atoi(start)
	count, _ = strconv.Atoi(length)
	return first, count, err == nil
}
