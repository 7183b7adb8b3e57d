package index

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// voice is the kind of text that a name stood in. The order matters: up to
// inCall the user or the agent wrote it, and the rest is output.
type voice uint8

const (
	byUser voice = iota
	byAgent
	inCall
	inFile
	inSearch
	inOutput
	inReport
	inNotice
	voices
)

// name is a literal, with what can be told from its spelling.
type name struct {
	text         string
	words        []int32
	spellingOdds float32 // what its spelling adds to the log-odds that it is needed
	listedIn     int32   // the last of Journal.mentions that has it, plus one
	slot         int32   // its place in that list
}

// mentions lists the distinct names in one event, in order.
type mentions struct {
	event    transcript.ID
	at, step int
	voice    voice
	call     int // or -1
	names    []int32
	counts   []uint8
	words    []int32 // of plain prose, for what the user and the agent said
}

// noteNames records the names in one event's texts.
func (j *Journal) noteNames(event transcript.ID, by voice, call int, texts ...string) {
	s := mentions{event: event, at: j.read, step: j.step, voice: by, call: call}
	stamp := int32(len(j.mentions) + 1)
	for _, text := range texts {
		for literal := range literals(text) {
			if by > inCall && isMeasurement(literal) {
				continue
			}
			id := j.intern(literal)
			if n := &j.names[id]; n.listedIn != stamp {
				n.listedIn, n.slot = stamp, int32(len(s.names))
				s.names, s.counts = append(s.names, id), append(s.counts, 1)
			} else if s.counts[n.slot] < 255 {
				s.counts[n.slot]++
			}
		}
		if by <= inCall {
			s.words = j.appendWords(s.words, text)
		}
	}
	slices.Sort(s.words)
	s.words = slices.Clone(slices.Compact(s.words))
	if len(s.names)+len(s.words) > 0 {
		j.mentions = append(j.mentions, s)
	}
}

func (j *Journal) intern(literal string) int32 {
	const usualWords = 4
	id, ok := j.nameIDs[literal]
	if !ok {
		id = int32(len(j.names))
		j.nameIDs[literal] = id
		j.names = append(j.names, name{text: literal, words: j.appendWords(make([]int32, 0, usualWords), literal), spellingOdds: spelling(literal).odds()})
	}
	return id
}

// appendWords adds the ids of the words in text, so that parseConfig and "parse
// the config" can be seen to be about one thing.
func (j *Journal) appendWords(ids []int32, text string) []int32 {
	var buf [32]byte
	for word := range splitWords(text) {
		lower := buf[:0]
		for i := range min(len(word), len(buf)) {
			lower = append(lower, word[i]|0x20)
		}
		id, ok := j.wordIDs[string(lower)]
		if !ok {
			id = int32(len(j.wordIDs))
			j.wordIDs[string(lower)] = id
		}
		ids = append(ids, id)
	}
	return ids
}

// splitWords yields the runs of three or more letters, parted at capitals too.
func splitWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := 0; i <= len(text); i++ {
			letter := i < len(text) && (isLower(text[i]) || isUpper(text[i]))
			if letter && (i == 0 || !isUpper(text[i]) || !isLower(text[i-1])) {
				continue
			}
			if i-start >= 3 && !yield(text[start:i]) {
				return
			}
			start = i + count(!letter)
		}
	}
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// voice says what kind of text the call's result is. Some agents read and
// search through the shell alone.
func (c *call) voice() voice {
	program, rest, _ := strings.Cut(c.Arg, " ")
	if c.Class != clients.Shell {
		program = ""
	}
	switch {
	case c.Class == clients.Read || c.Class == clients.Edit || slices.Contains(fileReaders, program),
		program == "git" && (strings.HasPrefix(rest, "diff") || strings.HasPrefix(rest, "show")):
		return inFile
	case c.Class == clients.Search || slices.Contains(searchers, program):
		return inSearch
	case c.Class == clients.Agent:
		return inReport
	}
	return inOutput
}

var (
	fileReaders = []string{"cat", "sed", "nl", "head", "tail", "bat", "Get-Content"}
	searchers   = []string{"rg", "grep", "find", "fd", "ls"}
)

// soleFile gives the one file that the call reads or writes, or "".
func (c *call) soleFile() string {
	if len(c.Changed) == 1 {
		return c.Changed[0]
	}
	if c.voice() != inFile {
		return ""
	}
	file := ""
	for word := range strings.FieldsSeq(c.Arg) {
		word = strings.Trim(word, `'";`)
		if isExtension(word) && word != file {
			if file != "" {
				return ""
			}
			file = word
		}
	}
	return file
}

func (c *call) fileName() string {
	if c.file == "" {
		return ""
	}
	return path.Base(c.file)
}
