package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const (
	startNotice   = "[the transcript starts here]"
	missingResult = "[no result was recorded; the outcome is unknown]"
	maxNameLen    = 64
)

// An arranger puts the events of any history in the order that every provider takes.
type arranger struct {
	format   *Format
	messages []codec.Message
	calls    map[transcript.ID]bool       // the calls in the view
	results  map[transcript.ID]codec.Part // the first result of each

	reply    *transcript.Entry // the latest entry of the reply that may still grow
	replyAt  int               // its place in messages
	adjacent bool              // nothing has come since that entry
}

// arrange gives the messages that a format's Build takes.
func arrange(to *Format, view transcript.View, prompt string, source func(transcript.Item) []byte) []codec.Message {
	a := arranger{format: to, calls: map[transcript.ID]bool{}, results: map[transcript.ID]codec.Part{}}
	for _, item := range view {
		if item.Record != nil || item.Entry.Role != transcript.Assistant {
			continue
		}
		for _, event := range item.Entry.Events {
			if event.Kind == transcript.Call && !event.ID.IsZero() {
				a.calls[event.ID] = true
			}
		}
	}
	a.say(transcript.System, textPart(prompt))
	for _, item := range view {
		switch {
		case item.Record != nil:
			a.reply = nil
			a.say(transcript.User, textPart(item.Record.Text))
		case item.Entry.API == to.Name:
			a.add(item.Entry, a.parts(item, source(item)))
		default:
			a.add(item.Entry, a.parts(item, nil))
		}
	}
	return startWithUser(a.answered())
}

func textPart(text string) codec.Part {
	return codec.Part{Event: transcript.Event{Kind: transcript.Message, Text: text}}
}

// parts gives an item's events as the view shows them, with their native blocks
// if raw holds the message.
func (a *arranger) parts(item transcript.Item, raw []byte) []codec.Part {
	var natives []codec.Part
	if raw != nil {
		natives = read(a.format, raw).Parts
	}
	var parts []codec.Part
	for i, event := range item.Entry.Events {
		part := codec.Part{Event: event}
		if text, swapped := item.Text(i); swapped {
			part.Text, part.Images, part.OpaqueTokens = text, 0, 0
		} else if len(natives) == len(item.Entry.Events) && natives[i].Kind == event.Kind {
			part.Native, part.Alone = natives[i].Native, natives[i].Alone
		}
		if event.Kind != transcript.Thinking ||
			part.Native.Raw != nil && !item.DropThinking && item.Entry.Role == transcript.Assistant {
			parts = append(parts, part)
		}
	}
	return parts
}

func (a *arranger) add(entry *transcript.Entry, parts []codec.Part) {
	var said, orphans []codec.Part
	for _, part := range parts {
		_, answered := a.results[part.Call]
		switch {
		case part.Kind == transcript.Result && a.calls[part.Call] && !answered:
			a.results[part.Call] = part
		case part.Kind == transcript.Result:
			orphans = append(orphans, orphan(part))
		case part.Kind == transcript.Call && entry.Role != transcript.Assistant:
			said = append(said, textPart("[call to "+toolName(part.Tool)+"]\n"+part.Text))
		default:
			said = append(said, part)
		}
	}
	if entry.Role == transcript.Assistant {
		if !entry.Continues(a.reply, a.adjacent) {
			a.replyAt = len(a.messages)
			a.messages = append(a.messages, codec.Message{Role: transcript.Assistant})
		}
		a.messages[a.replyAt].Parts = append(a.messages[a.replyAt].Parts, said...)
		a.reply, a.adjacent = entry, true
		a.say(transcript.User, orphans...)
		return
	}
	a.adjacent = false
	a.say(transcript.User, orphans...)
	role := transcript.User
	if entry.Role == transcript.System {
		role = entry.Role
	}
	if a.say(role, said...) {
		a.reply = nil
	}
}

// say adds a message of the parts that are not blank, and reports whether there were any.
func (a *arranger) say(role transcript.Role, parts ...codec.Part) bool {
	parts = slices.DeleteFunc(parts, func(part codec.Part) bool {
		return codec.Blank(codec.Plain(part.Event)) && (part.Kind != transcript.Other || !part.Native.Has("type"))
	})
	if len(parts) > 0 {
		a.messages = append(a.messages, codec.Message{Role: role, Parts: parts})
	}
	return len(parts) > 0
}

func orphan(result codec.Part) codec.Part {
	label := "[tool result without its call"
	if result.Tool != "" {
		label += "; tool: " + toolName(result.Tool)
	}
	return textPart(label + "; outcome: " + result.Outcome.String() + "]\n" + codec.Plain(result.Event))
}

// answered gives the messages with valid calls, each reply followed by its results.
func (a *arranger) answered() []codec.Message {
	var messages []codec.Message
	used := map[string]bool{}
	for _, m := range a.messages {
		var results []codec.Part
		for i := range m.Parts {
			call := &m.Parts[i]
			if call.Kind != transcript.Call {
				continue
			}
			// An id depends only on what came before, so a longer view keeps it.
			for used[call.CallID] || !a.format.ValidID(call.CallID) {
				sum := sha256.Sum256(append(call.ID[:], call.CallID...))
				call.CallID = "call_" + hex.EncodeToString(sum[:12])
			}
			used[call.CallID], call.Tool = true, toolName(call.Tool)
			result, ok := a.results[call.ID]
			if !ok {
				result.Kind, result.Text = transcript.Result, missingResult
			}
			result.CallID = call.CallID
			results = append(results, result)
		}
		messages = append(messages, m)
		if results != nil {
			messages = append(messages, codec.Message{Role: transcript.Tool, Parts: results})
		}
	}
	return messages
}

func toolName(name string) string {
	name = strings.Map(func(r rune) rune {
		if codec.IsNameChar(r) {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), maxNameLen)], "tool")
}

func startWithUser(messages []codec.Message) []codec.Message {
	i := 0
	for i < len(messages) && messages[i].Role == transcript.System {
		i++
	}
	if i < len(messages) && messages[i].Role == transcript.User && slices.ContainsFunc(messages[i].Parts, speaks) {
		return messages
	}
	return slices.Insert(messages, i, codec.Message{Role: transcript.User, Parts: []codec.Part{textPart(startNotice)}})
}

// speaks is false for a native shape that a format may yet leave out.
func speaks(part codec.Part) bool { return !codec.Blank(codec.Plain(part.Event)) }
