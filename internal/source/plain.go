package source

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

var plainRoles = []string{"system", "developer", "user", "assistant", "tool", "function"}

// readPlain reads a history in a provider's own format. It gives nil if doc is not one.
func readPlain(doc document) (*draft, error) {
	if len(doc.records) == 0 {
		return nil, nil
	}
	if first := doc.records[0]; !first.fields.has("role") && (len(doc.records) == 1 || first.damage != "") {
		if d, err := readWrapped(doc); d != nil || err != nil {
			return d, err
		}
	}
	api, ok := detectHistory(doc.records)
	if !ok {
		return nil, nil
	}
	d := &draft{}
	d.readHistory(api, doc.records)
	return d, nil
}

// detectHistory names the format of records that are mostly plain messages.
func detectHistory(records []record) (transcript.API, bool) {
	var messages [][]byte
	var intact, strangers int
	for _, rec := range records {
		role := rec.fields.text("role")
		switch {
		case rec.damage != "":
			continue
		case strings.HasPrefix(role, "_"), rec.fields.has("tool_call_ids"):
			return "", false // Kimi and SWE-agent, whose messages only look plain
		case isMessage(rec.fields), hasParts(rec), role == "" && isItem(rec):
			messages = append(messages, rec.raw)
		case role != "":
			strangers++
		}
		intact++
	}
	if 2*len(messages) < intact || 2*strangers > len(messages) {
		return "", false
	}
	return wire.Detect(messages)
}

func isMessage(o object) bool {
	return slices.Contains(plainRoles, o.text("role")) &&
		(o.get("content") != nil || o.has("tool_calls") || o.has("function_call") || o.has("refusal"))
}

// hasParts reports whether rec is a message of a format that has parts in place of content.
func hasParts(rec record) bool {
	return rec.fields.has("parts") && rec.fields.get("content") == nil && isItem(rec)
}

// isItem reports whether rec is a Responses item of a type that we know.
func isItem(rec record) bool {
	_, ok := wire.Detect([][]byte{rec.raw})
	return ok
}

func (d *draft) readHistory(api transcript.API, records []record) {
	d.Session.Agent, d.Session.Source.Format = string(api), string(api)
	format, err := wire.Lookup(api)
	typedItems := err == nil && format.TypedItems
	for _, rec := range records {
		// A provider adds item types often, and wants each one back.
		if !isMessage(rec.fields) && !hasParts(rec) && (!typedItems || !rec.fields.has("type")) {
			d.keepOther(rec, false)
		} else if e, err := wire.Decode(api, rec.raw); err != nil {
			d.keepDamaged(rec, "the record is not a readable message")
		} else {
			d.say(rec, e)
		}
	}
}

// readWrapped reads a request body, or another object with a history under some key.
func readWrapped(doc document) (*draft, error) {
	outer := doc.records[0]
	if outer.fields.has("trajectory_format") || outer.fields.has("trajectory") && outer.fields.has("history") {
		return nil, nil // mini-swe-agent and SWE-agent, whose calls may be fenced text
	}
	list, err := findList(doc.text, outer)
	if err != nil {
		return nil, err
	}
	d, body := &draft{}, outer.raw
	if outer.damage != "" && list != nil {
		body = list.repaired()
		if !slices.ContainsFunc(list.records, func(rec record) bool { return rec.damage != "" }) {
			d.Problems = append(d.Problems, Problem{list.endLine, outer.damage})
		}
	}
	if api, ok := wire.DetectBody(body); ok && (list != nil || !outer.fields.has("messages")) {
		d.Request, err = wire.Split(api, body)
		if err != nil {
			return nil, err
		}
		d.Session.Model = d.Request.Model
	}
	switch {
	case list != nil:
		if d.Request != nil {
			list.api = d.Request.API
		}
		d.keep(record{raw: slices.Concat(list.head, []byte("[]"), list.tail), line: outer.line})
		d.readHistory(list.api, list.records)
	case d.Request != nil && rawjson.IsString(outer.fields.get("input")):
		message := d.Request.Messages[0]
		d.keep(record{raw: d.Request.Frame(), line: outer.line})
		d.readHistory(d.Request.API, []record{{raw: message, fields: parseObject(message), line: outer.line}})
	default:
		return nil, nil
	}
	return d, nil
}

// list is a history under a key of an object.
type list struct {
	api        transcript.API
	records    []record
	head, tail []byte // the rest of the object
	endLine    int
}

// findList walks the members of outer, as far as they are intact, and gives the
// first that holds a history, or nil. A request's own list comes before any other.
func findList(text []byte, outer record) (*list, error) {
	if outer.raw[0] != '{' {
		return nil, nil
	}
	if outer.damage == "" {
		text = text[:outer.offset+len(outer.raw)]
	}
	isBody := outer.fields.has("messages")
	s := splitter{text: text, pos: outer.offset + 1, line: outer.line}
	for {
		key, ok := s.key()
		if !ok {
			return nil, nil
		}
		if s.opensArray() && (key == "messages" || !isBody) {
			inner := s
			inner.pos, inner.inArray = s.pos+1, true
			records, err := inner.run(nil)
			if err != nil {
				return nil, err
			}
			if api, ok := detectHistory(records); ok {
				return &list{api, records, text[outer.offset:s.pos], text[inner.pos:], inner.line}, nil
			}
		}
		end, err := valueEnd(text, s.pos)
		if err != nil {
			return nil, nil //nolint:nilerr // the object breaks off before any history
		}
		s.moveTo(end)
	}
}

// repaired gives the object without what is damaged, so that a request that was
// cut off keeps its model and prompt.
func (l *list) repaired() []byte {
	var intact [][]byte
	for _, rec := range l.records {
		if rec.damage == "" {
			intact = append(intact, rec.raw)
		}
	}
	tail := l.tail
	if rawjson.Validate(slices.Concat(l.head, []byte("[]"), tail)) != nil {
		tail = []byte("}")
	}
	return slices.Concat(l.head, rawjson.Array(intact...), tail)
}
