// Package wire reads and writes the providers' request formats.
//
// [Split] cuts a body into its messages and [Decode] reads one of them.
// [Request.Splice] puts a view back in their place, and [Convert] writes a view
// as a request for any provider. History is never decoded and encoded again:
// what is not changed goes out as the bytes that came.
//
// Each [Format] is a package of its own, and only the list of formats names them.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/chat"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/converse"
	"github.com/unelide/unelide/internal/wire/gemini"
	"github.com/unelide/unelide/internal/wire/responses"
)

// formats has one line for each format. The first is taken where nothing points to another.
var formats = []*Format{
	chat.Format,
	converse.Format, // before Messages, which any body with a "system" suggests
	anthropic.Format,
	anthropic.OnBedrock,
	anthropic.OnVertex,
	responses.Format,
	gemini.Format,
}

// The types that the formats share with our callers.
type (
	// Format is all that is particular to one way of talking to a provider.
	Format = codec.Format
	// Tool is a function that a model may call.
	Tool = codec.Tool
	// Result answers one call.
	Result = codec.Result
	// Refusal is what an error says about a request that a rewrite could mend.
	Refusal = codec.Refusal
)

// ErrOtherFormat is the error for a body that shares a format's route, and is not in that format.
var ErrOtherFormat = codec.ErrOtherFormat

// Formats gives every format. The caller must not change them.
func Formats() []*Format { return formats }

// Names gives the formats' names, sorted.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, string(f.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Choices lists the names as a sentence does: "a, b or c".
func Choices() string {
	names := Names()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Lookup gives the first format with this name.
func Lookup(api transcript.API) (*Format, error) {
	for _, f := range formats {
		if f.Name == api {
			return f, nil
		}
	}
	return nil, fmt.Errorf("unknown API %q, want %s", api, Choices())
}

// RulesOf gives a format's rules of order, and none for an unknown format.
func RulesOf(api transcript.API) transcript.Rules {
	for _, f := range formats {
		if f.Name == api {
			return f.Rules
		}
	}
	return transcript.Rules{}
}

// ThinkingRuleOf gives the rule for a model when there is no request to go by.
func ThinkingRuleOf(model string) (rule transcript.ThinkingRule) {
	for _, f := range formats {
		rule = cmp.Or(rule, f.ThinkingRule(&codec.Request{Model: model}))
	}
	return rule
}

// Route is a request that holds a history, and its format.
type Route struct {
	codec.Route
	Format *Format
}

// RouteOf gives the first route that the path of a POST request ends in.
func RouteOf(path string) (Route, bool) {
	for _, f := range formats {
		for _, route := range f.Routes {
			if strings.HasSuffix(strings.TrimSuffix(path, "/"), route.Suffix) {
				return Route{route, f}, true
			}
		}
	}
	return Route{}, false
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

// CallKey gives what a call still has when a client sends it back: its id, or its
// tool and arguments in a format where clients make up ids.
func CallKey(api transcript.API, call *transcript.Event) string {
	if f, err := Lookup(api); err != nil || !f.LooseIDs {
		return call.CallID
	}
	sum, _ := rawjson.Hash([]byte(call.Text)) // checked with its message
	return fmt.Sprintf("%s %x", call.Tool, sum)
}

// Digest hashes what a decoded message says, however it is written.
func Digest(message []byte) [32]byte { return codec.Digest(rawjson.AsObject(message)) }

// DecodeEvents is [Decode] without the digest, for a caller that has its own.
func DecodeEvents(api transcript.API, message []byte) (*transcript.Entry, error) {
	f, err := Lookup(api)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseObject(message)
	if err != nil {
		return nil, fmt.Errorf("%s message: %w", api, err)
	}
	if !f.TypedItems && object.Text("role") == "" && (!f.OwnRoles || !f.Claims(object)) {
		return nil, errors.New(string(api) + " message has no role")
	}
	role, parts := f.Decode(object)
	entry := &transcript.Entry{
		Role: role, Events: make([]transcript.Event, len(parts)),
		Raw: message, Wire: message, API: api, Rules: f.Rules,
	}
	for i, part := range parts {
		entry.Events[i] = part.Event
		entry.Compacts = entry.Compacts || compacts(part)
	}
	readSettings(entry, codec.Message{Role: role, Parts: parts, Raw: object})
	return entry, nil
}

// compacts reports whether part is the provider's own compaction. One that failed
// holds nothing, and the provider ignores it.
func compacts(part codec.Part) bool {
	return part.Kind == transcript.Other && part.Native.Text("type") == "compaction" &&
		(part.Native.Has("content") || part.Native.Has("encrypted_content"))
}
