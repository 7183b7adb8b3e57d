package testenv

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"
)

// History writes at least size bytes of transcripts into a new folder, and gives
// their paths. They are copies of the corpus's Claude Code, Codex and Pi files,
// each a session of its own. Every text in them ends in the word Tag gives for
// its file and line, so few bodies repeat and the vocabulary keeps growing.
func History(tb testing.TB, size int64) (folder string, files []string) {
	tb.Helper()
	var patterns []pattern
	for _, file := range Transcripts(tb, "claude-code", "codex", "pi") {
		data, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		patterns = append(patterns, newPattern(data))
	}
	folder = tb.TempDir()
	var data []byte
	for n := 0; size > 0; n++ {
		data = patterns[n%len(patterns)].fill(data[:0], n)
		file := filepath.Join(folder, fmt.Sprintf("%06d.jsonl", n))
		if err := os.WriteFile(file, data, 0o600); err != nil {
			tb.Fatal(err)
		}
		files, size = append(files, file), size-int64(len(data))
	}
	return folder, files
}

// Tag is the word that only the texts on one line of one file of a History
// have. Files count from 0 and lines from 1.
func Tag(file, line int) string { return fmt.Sprintf("tag%dx%d", file, line) }

// pattern is a transcript's valid lines, cut where a copy differs.
type pattern []piece

type piece struct {
	text []byte
	line int  // of the tag that follows, or 0
	id   bool // the copy's number follows
}

var varied = regexp.MustCompile(`"(sessionId|session_id|id|text|thinking|content|output|stdout|arguments|input|command|file_path|path|pattern)": ?"`)

func newPattern(data []byte) (p pattern) {
	number := 0
	for line := range bytes.Lines(data) {
		if !gjson.ValidBytes(line) {
			continue // jq, the baseline, would stop here.
		}
		number++
		done := 0
		for _, m := range varied.FindAllSubmatchIndex(line, -1) {
			switch key, at := string(line[m[2]:m[3]]), m[1]; {
			case at < done, key == "id" && number > 1:
			case key == "id", key == "sessionId", key == "session_id":
				p, done = append(p, piece{text: line[done:at], id: true}), at
			default:
				at += tagPlace(line[at:])
				p, done = append(p, piece{text: line[done:at], line: number}), at
			}
		}
		p = append(p, piece{text: line[done:]})
	}
	return p
}

// tagPlace finds the end of the string that rest is inside. If that string holds
// JSON, it finds the end of the last string in there.
func tagPlace(rest []byte) (end int) {
	for ; rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	if inner := bytes.LastIndex(rest[:end], []byte(`\"`)); inner > 0 && rest[0] == '{' && rest[inner-1] != '\\' {
		return inner
	}
	return end
}

func (p pattern) fill(out []byte, n int) []byte {
	for _, piece := range p {
		out = append(out, piece.text...)
		switch {
		case piece.id:
			out = fmt.Appendf(out, "%d-", n)
		case piece.line > 0:
			out = append(append(out, ' '), Tag(n, piece.line)...)
		}
	}
	return out
}
