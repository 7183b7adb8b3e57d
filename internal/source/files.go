package source

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// filesIn lists what a folder holds by name, and nothing if it cannot be read.
func filesIn(folder, suffix string) []string {
	entries, _ := os.ReadDir(folder)
	var files []string
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), suffix) {
			files = append(files, filepath.Join(folder, e.Name()))
		}
	}
	return files
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), ".json") }

// peek gives the members of a file that is one record, or none.
func peek(file string) object {
	doc, err := split(textutil.Decode(fileHead(file, maxRecordBytes)))
	if err != nil || len(doc.records) != 1 {
		return nil
	}
	return doc.records[0].fields
}

// fileHead gives the first n bytes of a regular file, or fewer. A pipe is left unread.
func fileHead(path string, n int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, n))
	return head
}
