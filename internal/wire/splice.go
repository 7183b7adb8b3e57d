package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Splice gives the body with view in place of its messages, which the items'
// positions index. Untouched items and all that is outside the list are the
// bytes that came, and if nothing differs it gives the client's Body itself.
//
// It repairs nothing of the client's. The format mends only a list that we changed.
func (r *Request) Splice(view transcript.View) ([]byte, error) {
	messages, err := splice(r.format, view, r.message, r.Written)
	if err != nil {
		return nil, err
	}
	if !r.owns(present(slices.Clone(messages))) {
		r.format.Mend(view, messages, &r.Request)
	}
	return r.body(present(messages)), nil
}

// MayHoldMark is false of a message that certainly has no cache mark.
func MayHoldMark(message []byte) bool { return codec.MayHoldMark(message) }

// Restate gives the view with a message, written from its events, for each entry
// whose own bytes were erased. Only text, calls and results survive that.
func Restate(api transcript.API, view transcript.View) transcript.View {
	f, err := Lookup(api)
	if err != nil || !slices.ContainsFunc(view, func(it transcript.Item) bool { return it.Entry != nil && it.Entry.Wire == nil }) {
		return view
	}
	view = slices.Clone(view)
	for i, erased := range codec.Erased(view) {
		entry := *erased
		entry.Rules, entry.Events = f.Rules, slices.Clone(entry.Events)
		for j := range entry.Events {
			entry.Events[j].Text, _ = view[i].Text(j)
		}
		view[i] = transcript.Item{Entry: &entry, Position: view[i].Position, DropThinking: true, Moved: view[i].Moved}
	}
	f.Restate(view)
	return view
}

// message gives the item's bytes in this request, or nil. They differ from the
// stored ones, because cache marks move.
func (r *Request) message(item transcript.Item) []byte {
	if item.Position < 0 || item.Position >= len(r.Messages) {
		return nil
	}
	return r.Messages[item.Position]
}

func present(messages [][]byte) [][]byte {
	return slices.DeleteFunc(messages, func(message []byte) bool { return message == nil })
}

// Written holds the messages that a view's records and edits were written as. A fold
// can be half of a request, a preview can stand for megabytes, and each stays the
// same for many requests. It serves one format.
type Written map[writing][]byte

// writing is all that decides a written message.
type writing struct {
	text         string // of the record, or of all the swaps with their places
	source       uint64 // the fingerprint of the message that is edited
	dropThinking bool
}

// splice gives a message for each item, or nil for one that is left empty.
func splice(f *Format, view transcript.View, source func(transcript.Item) []byte, written *Written) ([][]byte, error) {
	written = cmp.Or(written, &Written{})
	messages, used := make([][]byte, len(view)), make(Written, len(*written))
	for i, item := range view {
		var raw []byte
		if item.Record == nil {
			raw = source(item)
			if item.Entry == nil || raw == nil {
				return nil, fmt.Errorf("view item %d: no message at position %d", i, item.Position)
			}
			if item.Untouched() {
				messages[i] = raw
				continue
			}
		}
		key := writingOf(item, raw)
		message, known := (*written)[key]
		if !known {
			made, err := write(f, item, raw)
			if err != nil {
				return nil, fmt.Errorf("view item %d: %w", i, err)
			}
			message = slices.Clip(made)
		}
		messages[i], used[key] = message, message
	}
	*written = used
	return messages, nil
}

func writingOf(item transcript.Item, raw []byte) writing {
	if item.Record != nil {
		return writing{text: item.Record.Text}
	}
	var swaps []byte
	for _, swap := range item.Swaps {
		swaps = fmt.Appendf(swaps, "%d %d %s", swap.Event, len(swap.Text), swap.Text)
	}
	return writing{string(swaps), rawjson.Fingerprint(raw), item.DropThinking}
}

// write gives a record's message, or raw with the item's edits.
func write(f *Format, item transcript.Item, raw []byte) ([]byte, error) {
	if item.Record != nil {
		return f.Say(transcript.User, item.Record.Text), nil
	}
	message := read(f, raw)
	for _, swap := range item.Swaps {
		if swap.Event < 0 || swap.Event >= len(message.Parts) {
			return nil, fmt.Errorf("cannot swap event %d of a message with %d", swap.Event, len(message.Parts))
		}
		if message.Parts[swap.Event].Kind == transcript.Thinking && !item.DropThinking {
			return nil, fmt.Errorf("cannot swap event %d: thinking goes whole or not at all", swap.Event)
		}
	}
	return bytes.Clone(f.Edit(message, item)), nil // an edit that changes nothing gives raw, whose buffer is used again
}

func read(f *Format, raw []byte) codec.Message {
	object := rawjson.AsObject(raw)
	role, parts := f.Decode(object)
	return codec.Message{Role: role, Parts: parts, Raw: object}
}
