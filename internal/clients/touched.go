package clients

import (
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

var (
	// fileReaders take files as their operands, and scriptedReaders after a first one that is not.
	fileReaders     = setOf(`cat head tail nl less more bat wc diff type get-content gc`)
	scriptedReaders = setOf(`sed gsed awk grep rg jq`)
)

// Touched lists the files that a call asks to read or change, with forward
// slashes. A path is relative if the call does not say where it starts.
func Touched(call *transcript.Event) []string {
	a := Describe(call)
	files := slices.Clone(a.Changed)
	if a.Class == Read {
		files = append(files, stringsOf(field(object(call.Text), pathFields...))...)
	}
	for _, s := range split(a.Command) {
		words := unwrapRunners(s.words)
		if len(words) == 0 {
			continue
		}
		switch name, args := program(words[0]), operands(words[1:]); {
		case fileReaders[name]:
			files = append(files, args...)
		case scriptedReaders[name] && len(args) > 0:
			files = append(files, args[1:]...)
		}
	}
	for i, file := range files {
		files[i] = Within(a.Folder, file)
	}
	return distinct(files)
}

// Within resolves a path from any system against a folder, which may be empty.
func Within(folder, file string) string {
	folder, file = strings.ReplaceAll(folder, `\`, "/"), strings.ReplaceAll(file, `\`, "/")
	if hasPrefix(file, "/", "~") || len(file) > 1 && file[1] == ':' {
		return path.Clean(file)
	}
	return path.Join(folder, file)
}
