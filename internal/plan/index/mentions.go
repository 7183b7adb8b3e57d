package index

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
)

// voice is the kind of text that a name stood in. The order matters: up to
// inCall the user or the agent wrote it, up to inSearch it is from files, and
// the rest is other output.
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

// mentions lists the distinct names in one event that the glossary may show.
type mentions struct {
	at, step int
	voice    voice
	names    []string
}

// noteNames records the names in one event's texts. From a command's output it
// takes only paths and ids, since little else there is typed again.
func (j *Journal) noteNames(by voice, texts ...string) {
	const mostNames = 800 // a longer listing says little of any one name
	var names []string
	seen := map[string]bool{}
	for _, text := range texts {
		for name := range literals(text) {
			if len(names) == mostNames {
				break
			}
			if (by == byAgent || by == inReport) && isWordPair(name) {
				continue
			}
			if !seen[name] && (by <= inSearch || isPathOrID(name)) {
				seen[name], names = true, append(names, name)
			}
		}
	}
	if len(names) > 0 {
		j.mentions = append(j.mentions, mentions{j.read, j.step, by, names})
	}
}

// isWordPair spots prose such as "try/catch". A folder of that form is still
// listed if a call or a command's output names it.
func isWordPair(name string) bool {
	return name[0] != '/' && strings.Count(name, "/") == 1 && !strings.ContainsAny(name, "._@~0123456789")
}

// isPathOrID reports whether name is a file, folder, URL, flag, hash or number.
func isPathOrID(name string) bool {
	digits := 0
	for i := range len(name) {
		digits += count(isDigit(name[i]))
	}
	return (strings.Contains(name, "/") || name[0] == '-' || isExtension(name) || digits >= 3) && !isMeasurement(name)
}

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
