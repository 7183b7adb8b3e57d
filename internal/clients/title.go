package clients

import (
	"bytes"
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

// TitleRecord describes a record in which a client names its session.
type TitleRecord struct {
	where, is   string // the member that marks the record, and its value unless any will do
	path        string // of the title
	placeholder string // opens a title that the client gives to every session
	bare        bool   // it holds little but the title
}

// MaxBytes gives a size above which a record need not be looked at. Claude Code and
// Codex log thousands of larger ones in a session, and unpacking those slows a search.
func (t TitleRecord) MaxBytes() int {
	if t.bare {
		return 500
	}
	return math.MaxInt
}

// Titles gives the records in which an agent names its sessions, the best first.
func Titles(agent string) []TitleRecord {
	for _, c := range All {
		if c.Agent == agent {
			return c.titles
		}
	}
	return nil
}

// Read gives the title in a record of a transcript, or "".
func (t TitleRecord) Read(record []byte) string {
	// This spares nearly every record a parse. It stops at a slash, which JSON may escape.
	if start, _, _ := strings.Cut(t.is, "/"); !bytes.Contains(record, []byte(start)) {
		return ""
	}
	if mark := gjson.GetBytes(record, t.where); !mark.Exists() || t.is != "" && mark.Str != t.is {
		return ""
	}
	title := strings.TrimSpace(gjson.GetBytes(record, t.path).Str)
	if t.placeholder != "" && strings.HasPrefix(title, t.placeholder) {
		return ""
	}
	return title
}
