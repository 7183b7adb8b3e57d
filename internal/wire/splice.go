package wire

import (
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/responses"
)

// Splice gives the body with view in place of its messages, which the items'
// positions index. Untouched items and all that is outside the list are the
// bytes that came, and if nothing differs it gives the client's Body itself.
//
// It repairs nothing of the client's. In a changed Anthropic list it joins the
// results of one reply, and moves a cache mark that a fold would lose to the fold.
func (r *Request) Splice(view transcript.View) ([]byte, error) {
	messages, err := splice(r.API, view, r.message)
	if err != nil {
		return nil, err
	}
	if r.API == "anthropic" && !r.owns(present(slices.Clone(messages))) {
		if !r.Unmarked {
			anthropic.KeepMark(view, messages, r.Messages)
		}
		anthropic.JoinResults(view, messages)
	}
	return r.body(present(messages)), nil
}

// MayHoldMark is false of a message that certainly has no cache mark.
func MayHoldMark(message []byte) bool { return anthropic.MayHoldMark(message) }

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

// splice gives a message for each item, or nil for one that is left empty.
func splice(api transcript.API, view transcript.View, source func(transcript.Item) []byte) ([][]byte, error) {
	messages := make([][]byte, 0, len(view))
	var untier responses.Untier
	for i, item := range view {
		message, err := spliceItem(codecs[api], item, source)
		if err != nil {
			return nil, fmt.Errorf("view item %d: %w", i, err)
		}
		if api == "responses" {
			message = untier.Next(item, message)
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func spliceItem(c Codec, item transcript.Item, source func(transcript.Item) []byte) ([]byte, error) {
	if item.Record != nil {
		return userMessage(rawjson.Quote(item.Record.Text)), nil
	}
	raw := source(item)
	if item.Entry == nil || raw == nil {
		return nil, fmt.Errorf("no message at position %d", item.Position)
	}
	if item.Untouched() {
		return raw, nil
	}
	message := read(c, raw)
	for _, swap := range item.Swaps {
		if swap.Event < 0 || swap.Event >= len(message.Parts) {
			return nil, fmt.Errorf("cannot swap event %d of a message with %d", swap.Event, len(message.Parts))
		}
		if message.Parts[swap.Event].Kind == transcript.Thinking && !item.DropThinking {
			return nil, fmt.Errorf("cannot swap event %d: thinking goes whole or not at all", swap.Event)
		}
	}
	return c.Edit(message, item), nil
}

func read(c Codec, raw []byte) codec.Message {
	object := rawjson.AsObject(raw)
	role, parts := c.Decode(object)
	return codec.Message{Role: role, Parts: parts, Raw: object}
}
