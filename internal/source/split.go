package source

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/text/rawjson"
)

var (
	newline = []byte("\n")
	bom     = []byte("\xef\xbb\xbf")
)

// record is one JSON object of the input, or a stretch that is not one.
type record struct {
	raw    []byte
	fields object // nil if damaged
	offset int
	line   int
	damage string // why it cannot be read
}

// splitter walks through records however they are laid out: one to a line,
// several to a line, pretty-printed, or as the elements of an array.
type splitter struct {
	text    []byte
	pos     int
	line    int
	inArray bool
}

// document is a text and its records. Only white space and an array's own
// punctuation lie between them.
type document struct {
	text    []byte
	records []record
	cutLine int // where an array breaks off between two records, or 0
}

func split(text []byte) (doc document, err error) {
	s := splitter{text: text, line: 1}
	for doc.text = text; s.pos < len(text); {
		doc.records, err = s.run(doc.records)
		if err != nil {
			return doc, err
		}
	}
	if n := len(doc.records); s.inArray && n > 0 && doc.records[n-1].damage == "" {
		doc.cutLine = s.line
	}
	return doc, nil
}

// run appends records up to the end of the text, or of an array.
func (s *splitter) run(records []record) ([]record, error) {
	for {
		s.moveTo(skipSpace(s.text, s.pos))
		if s.pos == len(s.text) {
			return records, nil
		}
		switch c := s.text[s.pos]; {
		case c == ',':
			s.pos++
		case c == ']' && s.inArray:
			s.pos, s.inArray = s.pos+1, false
			return records, nil
		case !s.inArray && s.opensArray():
			s.pos, s.inArray = s.pos+1, true
		default:
			rec, err := s.record(records)
			if err != nil {
				return nil, err
			}
			records = append(records, rec)
		}
	}
}

// opensArray tells an array of records from a stray line such as "[warn] …".
func (s *splitter) opensArray() bool {
	if s.pos == len(s.text) || s.text[s.pos] != '[' {
		return false
	}
	next := skipSpace(s.text, s.pos+1)
	return next == len(s.text) || s.text[next] == '{' || s.text[next] == ']'
}

func (s *splitter) record(before []record) (record, error) {
	rec := record{offset: s.pos, line: s.line}
	fields, end, err := s.value()
	switch {
	case errors.Is(err, rawjson.ErrDepth):
		return rec, fmt.Errorf("line %d: %w: JSON may be nested %d deep", rec.line, ErrLimit, rawjson.MaxDepth)
	case errors.Is(err, rawjson.ErrNotObject) && s.inArray:
		rec.damage = "not a JSON object"
	case errors.Is(err, rawjson.ErrTruncated) && s.text[s.pos] == '{':
		end, rec.damage = s.damageEnd(), "the record is cut off"
	case err != nil:
		end, rec.damage = s.damageEnd(), "not a valid JSON object"
	}
	if rec.damage != "" && !s.inArray && !bytes.Contains(s.text[s.pos:end], newline) {
		end = s.pos + tornBytes(s.text[s.pos:end], before, end == len(s.text))
	}
	rec.fields = fields
	if end-s.pos > maxRecordBytes {
		return rec, errTooLong(rec.line)
	}
	rec.raw = s.text[s.pos:end:end]
	s.moveTo(end)
	return rec, nil
}

// value parses the object that starts here, and finds its end.
func (s *splitter) value() (object, int, error) {
	text := s.text
	if s.pos == 0 || text[s.pos-1] == '\n' {
		// Most records are one line, and take one pass.
		line, _, _ := bytes.Cut(text[s.pos:], newline)
		line = bytes.TrimRight(line, " \t\r")
		if o, err := rawjson.ParseObject(line); err == nil {
			return o.Members, s.pos + len(line), nil
		}
		if text[s.pos] != '{' && !s.inArray {
			text = text[:s.pos+len(line)]
		}
	}
	end, err := valueEnd(text, s.pos)
	if err != nil {
		return nil, 0, err
	}
	o, err := rawjson.ParseObject(text[s.pos:end])
	return o.Members, end, err
}

// key reads the name of an object's next member, and stops at its value.
func (s *splitter) key() (string, bool) {
	start := skipSpace(s.text, s.pos)
	if start < len(s.text) && s.text[start] == ',' {
		start = skipSpace(s.text, start+1)
	}
	if start == len(s.text) || s.text[start] != '"' {
		return "", false
	}
	end, err := stringEnd(s.text, start)
	colon := skipSpace(s.text, end)
	if err != nil || colon == len(s.text) || s.text[colon] != ':' || rawjson.Validate(s.text[start:end]) != nil {
		return "", false
	}
	s.moveTo(skipSpace(s.text, colon+1))
	return rawjson.Unquote(s.text[start:end]), true
}

// damageEnd gives the end of the damage that starts here: the rest of the line,
// and the lines that belong to it if the record was pretty-printed.
func (s *splitter) damageEnd() int {
	if rest := bytes.TrimLeft(s.text[s.pos:], "\x00"); len(rest) < len(s.text)-s.pos {
		// A crash can leave a run of zeros, with the next record straight after it.
		return len(s.text) - len(rest)
	}
	depth := indent(s.text[bytes.LastIndexByte(s.text[:s.pos], '\n')+1:])
	end := s.pos
	for line := range bytes.Lines(s.text[s.pos:]) {
		n := indent(line)
		closes := n == depth && n < len(line) && line[n] == '}'
		if end > s.pos && (s.text[s.pos] != '{' || n <= depth && !closes) {
			break
		}
		end += len(line)
	}
	return s.pos + len(bytes.TrimRight(s.text[s.pos:end], "\r\n"))
}

func indent(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

func (s *splitter) moveTo(pos int) {
	s.line += bytes.Count(s.text[s.pos:pos], newline)
	s.pos = pos
}

// skipSpace passes what may lie between records: white space, and the byte order
// marks that are left in the middle when files are joined.
func skipSpace(text []byte, pos int) int {
	for pos < len(text) {
		switch c := text[pos]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			pos++
		case c == bom[0] && bytes.HasPrefix(text[pos:], bom):
			pos += len(bom)
		default:
			return pos
		}
	}
	return pos
}
