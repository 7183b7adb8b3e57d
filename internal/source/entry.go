package source

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

func newEntry(role transcript.Role, events ...transcript.Event) *transcript.Entry {
	return &transcript.Entry{Role: role, Events: events}
}

// userText is a message in the user's role that has no wire form.
func userText(origin transcript.Origin, text string) *transcript.Entry {
	return newEntry(transcript.User, transcript.Event{Kind: transcript.Message, Origin: origin, Text: text})
}

// compaction is the client's own compaction, which kept so many entries before it.
func compaction(summary string, kept int) *transcript.Entry {
	if summary == "" {
		summary = "[The client compacted its history here. Its summary cannot be read.]"
	}
	e := userText(transcript.Summary, summary)
	e.Compacts, e.Kept = true, max(kept, 0)
	return e
}

// setOrigin says who wrote the entry's messages.
func setOrigin(e *transcript.Entry, origin transcript.Origin) {
	for i := range e.Events {
		if e.Events[i].Kind == transcript.Message {
			e.Events[i].Origin = origin
		}
	}
}

// firstEvent gives the entry's first event of a kind, or nil.
func firstEvent(e *transcript.Entry, kind transcript.Kind) *transcript.Event {
	for i := range e.Events {
		if e.Events[i].Kind == kind {
			return &e.Events[i]
		}
	}
	return nil
}

// originOf says who wrote a message in the user's role, ahead of sealing. It is
// Typed if any part of the message is.
func originOf(e *transcript.Entry) transcript.Origin {
	probe := *e
	probe.Events = slices.Clone(e.Events)
	new(clients.Tracker).Annotate(&probe)
	var origin transcript.Origin
	for i := range probe.Events {
		if origin != transcript.Typed {
			origin = probe.Events[i].Origin
		}
	}
	return origin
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
