package source

import (
	"strconv"
	"time"

	"github.com/unelide/unelide/internal/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// answer adds the model's events as part of the named reply. A reply that says
// nothing is bookkeeping.
func (d *draft) answer(rec record, reply string, events ...transcript.Event) {
	if len(events) == 0 {
		d.keep(rec)
		return
	}
	d.say(rec, newEntry(transcript.Assistant, events...)).Reply = reply
}

// dateLast dates the latest entry by a number of units since 1970, if there is one.
func (d *draft) dateLast(number []byte, unit time.Duration) {
	n, err := strconv.ParseFloat(string(number), 64)
	if ms := n * float64(unit/time.Millisecond); err == nil && ms > 0 && ms < 1e14 {
		last := d.nodes[len(d.nodes)-1]
		last.Time = time.UnixMilli(int64(ms)).UTC()
		d.sawTime(last.Time)
	}
}

// appendText adds an event unless its text is empty.
func appendText(events []transcript.Event, kind transcript.Kind, text string) []transcript.Event {
	if text == "" {
		return events
	}
	return append(events, transcript.Event{Kind: kind, Text: text})
}

func callEvent(id, tool string, arguments []byte) transcript.Event {
	return transcript.Event{Kind: transcript.Call, CallID: id, Tool: tool, Text: codec.TextOrJSON(arguments)}
}

// objects gives the elements of a member that is a list.
func (o object) objects(key string) []object {
	var all []object
	for _, element := range rawjson.AsArray(o.get(key)) {
		all = append(all, parseObject(element))
	}
	return all
}
