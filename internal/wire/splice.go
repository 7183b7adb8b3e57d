package wire

import (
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

// Written holds the message for each record of a view, by its text. A fold can be
// half of a request, and stays the same for many. It serves one format.
type Written map[string][]byte

// splice gives a message for each item, or nil for one that is left empty.
func splice(f *Format, view transcript.View, source func(transcript.Item) []byte, written *Written) ([][]byte, error) {
	messages, records := make([][]byte, 0, len(view)), Written{}
	written = cmp.Or(written, &Written{})
	for i, item := range view {
		if item.Record != nil {
			text := item.Record.Text
			message := (*written)[text]
			if message == nil {
				message = slices.Clip(f.Say(transcript.User, text))
			}
			messages, records[text] = append(messages, message), message
			continue
		}
		message, err := spliceItem(f, item, source)
		if err != nil {
			return nil, fmt.Errorf("view item %d: %w", i, err)
		}
		messages = append(messages, message)
	}
	*written = records
	return messages, nil
}

func spliceItem(f *Format, item transcript.Item, source func(transcript.Item) []byte) ([]byte, error) {
	raw := source(item)
	if item.Entry == nil || raw == nil {
		return nil, fmt.Errorf("no message at position %d", item.Position)
	}
	if item.Untouched() {
		return raw, nil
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
	return f.Edit(message, item), nil
}

func read(f *Format, raw []byte) codec.Message {
	object := rawjson.AsObject(raw)
	role, parts := f.Decode(object)
	return codec.Message{Role: role, Parts: parts, Raw: object}
}
