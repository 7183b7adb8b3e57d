package source

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// A client that is killed in the middle of a record, and then resumed, writes its
// next record on the same line. These bound how such a record is told from a
// part of the torn one: by so many keys that one of the latest records has too.
const (
	familiarKeys    = 3
	familiarRecords = 32
)

// tornBytes gives the length of a damaged line without the whole records that end it.
func tornBytes(line []byte, before []record, endsFile bool) int {
	end := len(line)
	for bytes.HasPrefix(line, []byte("{")) {
		start := lastObject(bytes.TrimRight(line[:end], " \t\r"))
		if start <= 0 {
			break
		}
		o, err := rawjson.ParseObject(bytes.TrimRight(line[start:end], " \t\r"))
		if err != nil || len(o.Members) == 0 {
			break
		}
		torn := bytes.TrimRight(line[:start], " \t")
		// Where a value may stand, the torn record may simply end after one of its own.
		// That is likeliest at the end of a file, so there the two must also open with the same key.
		firstKey, _, _ := bytes.Cut(line[start:], []byte(":"))
		if bytes.ContainsAny(torn[len(torn)-1:], ":,[") && (!familiar(o.Members, before) || endsFile && !bytes.HasPrefix(line, firstKey)) {
			break
		}
		end = start
	}
	return end
}

// lastObject gives the start of the object that text ends with, or -1. It reads
// backwards, since the tear hides which of the earlier quotes open a string.
func lastObject(text []byte) int {
	if !bytes.HasSuffix(text, []byte("}")) {
		return -1
	}
	depth, quoted := 0, false
	for i, c := range slices.Backward(text) {
		switch {
		case c == '"':
			escapes := i - len(bytes.TrimRight(text[:i], `\`))
			quoted = quoted != (escapes%2 == 0)
		case quoted:
		case c == '}':
			depth++
		case c == '{' && depth == 1:
			return i
		case c == '{':
			depth--
		}
	}
	return -1
}

func familiar(o object, before []record) bool {
	return slices.ContainsFunc(before[max(0, len(before)-familiarRecords):], func(rec record) bool {
		shared := 0
		for _, m := range rec.fields {
			if o.has(m.Key) {
				shared++
			}
		}
		return shared >= familiarKeys
	})
}
