package index

import (
	"maps"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

// workingFolder gives the folder that most of the work was in or under.
func (j *Journal) workingFolder() string {
	folders := slices.Sorted(maps.Keys(j.folders))
	best, bestCount := "", 0
	for _, folder := range folders {
		if !absolute(folder) || len(folder) < 2 {
			continue
		}
		count := 0
		start, _ := slices.BinarySearch(folders, folder+"/")
		for _, other := range folders[start:] {
			if !strings.HasPrefix(other, folder+"/") {
				break
			}
			count += j.folders[other]
		}
		// One visit to a parent does not make it the working folder.
		count = j.folders[folder] + min(count, 4*j.folders[folder])
		if count > bestCount {
			best, bestCount = folder, count
		}
	}
	return redact.Text(strings.TrimRight(best, `/\`))
}

func absolute(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1] == ':'
}

// relative takes the working folder off the paths in text.
func (w *writer) relative(text string) string {
	if w.folder == "" {
		return text
	}
	var b strings.Builder
	for {
		i := strings.Index(text, w.folder)
		if i < 0 {
			return b.String() + text
		}
		end := i + len(w.folder)
		inside := end+1 < len(text) && (text[end] == '/' || text[end] == '\\') && textutil.NameByte(text[end+1])
		if inside && (i == 0 || !textutil.NameByte(text[i-1])) {
			b.WriteString(text[:i])
			end++
		} else {
			b.WriteString(text[:end])
		}
		text = text[end:]
	}
}
