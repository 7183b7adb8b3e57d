package chat

import (
	"bytes"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

// calls follows the tool calls of one streamed round.
type calls struct {
	all     []*call
	byIndex map[int]*call
	changed bool // the client cannot have the latest pieces as they came
}

type call struct {
	draft  codec.Draft
	named  bool // until then it is not known whether it is hidden
	waited bool // some of it came before its name
	place  int  // the client's index, or -1
}

// read takes the pieces of one chunk. If the client cannot have them as they
// came, it sets changed and gives what the client is to see.
func (cs *calls) read(s *codec.Stream, pieces []byte) (shown [][]byte) {
	var room [4]piece
	seen := room[:0]
	for c := codec.Walk(pieces); c.Next(); {
		if c.Value[0] != '{' {
			continue
		}
		index, name := codec.Index(codec.Peek(c.Value, "index")), calledName(c.Value)
		call, p := cs.find(index, c.Value, name), piece{raw: c.Value}
		call.draft.Merge(c.Value)
		if !call.named && (name != nil || s.Hidden == nil) {
			call.named, call.place = true, s.Place(index, s.Hides(name))
			if call.waited {
				p.raw, cs.changed = call.draft.JSON(), true
			}
		}
		call.waited = !call.named
		if call.waited || call.place < 0 {
			cs.changed = true
			continue
		}
		p.place, cs.changed = call.place, cs.changed || s.Mended && call.place != index
		seen = append(seen, p)
	}
	if cs.changed {
		for _, p := range seen {
			shown = append(shown, rawjson.AsObject(p.raw).Set("index", codec.Number(p.place)).Raw)
		}
	}
	return shown
}

type piece struct {
	raw   []byte
	place int
}

// find gives the call that a piece belongs to. Some servers give every call the
// same index or none, so a name with another id, or after whole arguments, starts a new one.
func (cs *calls) find(index int, piece, name []byte) *call {
	c := cs.byIndex[index]
	if c != nil && c.named && name != nil {
		id := codec.Inner(codec.Peek(piece, "id"))
		if len(id) > 0 && !bytes.Equal(id, c.draft.Text("id")) || len(id) == 0 && c.whole() && !codec.Empty(codec.Peek(piece, "function", "arguments")) {
			c = nil
		}
	}
	if c == nil {
		c = &call{}
		if cs.byIndex == nil {
			cs.byIndex = map[int]*call{}
		}
		cs.all, cs.byIndex[index] = append(cs.all, c), c
	}
	return c
}

func (c *call) whole() bool {
	arguments := c.draft.Field([]byte("function")).Text("arguments")
	return bytes.HasSuffix(arguments, []byte("}")) && rawjson.Validate([]byte(rawjson.Unquote([]byte(`"`+string(arguments)+`"`)))) == nil
}

func (cs *calls) whole() (list [][]byte) {
	for _, c := range cs.all {
		list = append(list, codec.Default(rawjson.AsObject(c.draft.JSON()).Delete("index"), "type", rawjson.Quote("function")).Raw)
	}
	return list
}

// calledName gives the name of the tool in a call or a piece of one, or nil.
func calledName(call []byte) []byte {
	for _, key := range [...]string{"function", "custom"} {
		if name := codec.Peek(call, key, "name"); !codec.Empty(name) {
			return name
		}
	}
	return nil
}
