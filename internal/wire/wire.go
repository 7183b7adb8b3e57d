// Package wire reads and writes the providers' request formats.
//
// [Split] cuts a body into its messages and [Decode] reads one of them.
// [Request.Splice] puts a view back in their place, and [Convert] writes a view
// as a request for any provider. History is never decoded and encoded again:
// what is not changed goes out as the bytes that came.
package wire

import (
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/chat"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/responses"
)

// Codec is one wire format.
type Codec interface {
	exchanger

	// Keys names the members of a body that hold the messages and the prompt.
	Keys() (list, prompt string)
	// Claims reports whether only this format could hold message.
	Claims(message rawjson.Object) bool
	// Decode gives a message's role and at least one part.
	Decode(message rawjson.Object) (transcript.Role, []codec.Part)
	// Edit applies an item's swaps, which are in range, and drops its thinking if
	// asked. It gives nil for a message that is left empty.
	Edit(message codec.Message, item transcript.Item) []byte

	// ValidID reports whether the provider takes id for a call.
	ValidID(id string) bool
	// Sound checks the provider's own rules. Pairing, ids and names are checked for it.
	Sound(frame rawjson.Object, messages []codec.Message) bool
	// Build puts messages in frame. They open with any system text and then the
	// user, and a Tool message with all its results follows each reply with calls.
	Build(frame rawjson.Object, messages []codec.Message) rawjson.Object
	// Complete adds what a body lacks outside its messages.
	Complete(body rawjson.Object) rawjson.Object
}

var codecs = map[transcript.API]Codec{
	"anthropic": anthropic.Codec{},
	"chat":      chat.Codec{},
	"responses": responses.Codec{},
}

func codecFor(api transcript.API) (Codec, error) {
	c, ok := codecs[api]
	if !ok {
		return nil, fmt.Errorf("unknown API %q, want anthropic, chat or responses", api)
	}
	return c, nil
}

// Decode reads one message or item, which the entry goes on sharing. A block or
// item of unknown shape becomes an event of kind Other. Origins, and the pairing
// of results with calls, are left to the caller.
func Decode(api transcript.API, message []byte) (*transcript.Entry, error) {
	entry, err := DecodeEvents(api, message)
	if err == nil {
		entry.Digest = Digest(message)
	}
	return entry, err
}

// Digest hashes what a decoded message says, however it is written.
func Digest(message []byte) [32]byte { return codec.Digest(rawjson.AsObject(message)) }

// DecodeEvents is [Decode] without the digest, for a caller that has its own.
func DecodeEvents(api transcript.API, message []byte) (*transcript.Entry, error) {
	c, err := codecFor(api)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseObject(message)
	if err != nil {
		return nil, fmt.Errorf("%s message: %w", api, err)
	}
	if api != "responses" && object.Text("role") == "" {
		return nil, errors.New(string(api) + " message has no role")
	}
	role, parts := c.Decode(object)
	entry := &transcript.Entry{
		Role: role, Events: make([]transcript.Event, len(parts)),
		Raw: message, Wire: message, API: api, Rules: RulesOf(api),
	}
	for i, part := range parts {
		entry.Events[i] = part.Event
		entry.Compacts = entry.Compacts || compacts(part)
	}
	return entry, nil
}

// compacts reports whether part is the provider's own compaction. One that failed
// holds nothing, and the provider ignores it.
func compacts(part codec.Part) bool {
	return part.Kind == transcript.Other && part.Native.Text("type") == "compaction" &&
		(part.Native.Has("content") || part.Native.Has("encrypted_content"))
}
