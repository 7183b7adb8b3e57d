package codec

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// A Draft is a JSON value that a stream sends in pieces. Strings stay as they are
// written, so that a piece may end in half a surrogate pair.
type Draft struct {
	key   string
	kind  byte   // the value's first byte, or zero before there is one
	text  []byte // a string without its quotes, or any other scalar
	parts []*Draft
	named map[string]*Draft
}

// Field gives the member under key, and adds it if it is new.
func (d *Draft) Field(key []byte) *Draft {
	d.object()
	field := d.named[string(key)]
	if field == nil {
		field = &Draft{key: string(key)}
		d.parts, d.named[field.key] = append(d.parts, field), field
	}
	return field
}

func (d *Draft) object() {
	if d.kind != '{' {
		*d = Draft{key: d.key, kind: '{', named: map[string]*Draft{}}
	}
}

// Merge adds a piece, which must be valid JSON. Text and lists grow, objects merge,
// and null takes nothing away.
func (d *Draft) Merge(piece []byte) {
	switch {
	case rawjson.IsNull(piece):
	case piece[0] == '{':
		d.object()
		for c := Walk(piece); c.Next(); {
			d.Field(c.Key).Merge(c.Value)
		}
	case piece[0] == '[':
		d.list()
		for c := Walk(piece); c.Next(); {
			d.Add(c.Value)
		}
	case piece[0] != '"':
		*d = Draft{key: d.key, kind: piece[0], text: append(d.text[:0], piece...)}
	case d.kind == '[':
		d.addText(piece)
	default:
		d.mergeText(Inner(piece))
	}
}

func (d *Draft) mergeText(text []byte) {
	if d.kind != '"' {
		*d = Draft{key: d.key, kind: '"'}
	}
	switch d.key {
	case "role", "type", "id", "format", "thought_signature": // whole in each piece that has them
		if len(text) > 0 {
			d.text = d.text[:0]
		}
	case "name", "signature": // some servers cut these up, and others repeat them
		if bytes.Equal(d.text, text) {
			return
		}
	}
	d.text = append(d.text, text...)
}

// Add puts an element in a list. One with the index and type of the last is more of it.
func (d *Draft) Add(element []byte) {
	d.list()
	index, id := Peek(element, "index"), Inner(Peek(element, "id"))
	if index == nil || !d.lastHas("index", index) || !d.lastHas("type", Inner(Peek(element, "type"))) ||
		len(id) > 0 && !d.lastHas("id", id) {
		d.parts = append(d.parts, &Draft{})
	}
	d.parts[len(d.parts)-1].Merge(element)
}

func (d *Draft) lastHas(key string, text []byte) bool {
	return len(d.parts) > 0 && bytes.Equal(d.parts[len(d.parts)-1].Text(key), text)
}

// Text gives the scalar under key as it is written, without quotes.
func (d *Draft) Text(key string) []byte {
	if field := d.named[key]; field != nil {
		return field.text
	}
	return nil
}

// list makes d a list. Some servers send content now as text and now as blocks.
func (d *Draft) list() {
	if d.kind == '[' {
		return
	}
	was := d.JSON()
	*d = Draft{key: d.key, kind: '['}
	if rawjson.IsString(was) {
		d.addText(was)
	}
}

func (d *Draft) addText(text []byte) {
	if Empty(text) {
		return
	}
	if !d.lastHas("type", []byte("text")) {
		d.Add([]byte(`{"type":"text"}`))
	}
	d.parts[len(d.parts)-1].Field([]byte("text")).Merge(text)
}

// JSON gives the value so far.
func (d *Draft) JSON() []byte { return slices.Clip(d.appendTo(nil)) }

func (d *Draft) appendTo(out []byte) []byte {
	switch d.kind {
	case 0:
		return append(out, "null"...)
	case '"':
		return append(append(append(out, '"'), d.text...), '"')
	case '{', '[':
		out = append(out, d.kind)
		for i, part := range d.parts {
			if i > 0 {
				out = append(out, ',')
			}
			if d.kind == '{' {
				out = append(append(append(out, '"'), part.key...), `":`...)
			}
			out = part.appendTo(out)
		}
		if d.kind == '{' {
			return append(out, '}')
		}
		return append(out, ']')
	}
	return append(out, d.text...)
}
