package source

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// maxQueued bounds the queue, from which some releases never record a removal.
const maxQueued = 64

// claudeQueue recovers what the user typed while the agent was working.
//
// Input that waits until the agent has finished is dequeued and gets a user record. Input
// that is handed over between calls is removed, and only later releases then write
// an attachment. Whichever of those two comes first becomes the message.
type claudeQueue struct {
	waiting []string
	shown   []string // became a message on removal; an attachment may repeat it
}

// operate follows a queue-operation record, and gives the message that it delivers, if any.
func (q *claudeQueue) operate(o object) *transcript.Entry {
	text := o.content("content")
	switch o.text("operation") {
	case "enqueue":
		// Background tasks announce themselves like this, and never leave the queue.
		if !strings.HasPrefix(text, `{"task_id"`) {
			q.waiting = push(q.waiting, text)
		}
	case "dequeue":
		q.next(text)
	case "popAll":
		q.waiting = nil
	case "remove":
		// The user's words go first, and older notices may have left unrecorded.
		if i := slices.IndexFunc(q.waiting, isRequest); text == "" && i >= 0 {
			text = q.waiting[i]
		}
		text = q.next(text)
		if isRequest(text) {
			q.shown = push(q.shown, text)
			return userText(transcript.Typed, text)
		}
	}
	return nil
}

// attach gives the message that an attachment delivers, if any.
func (q *claudeQueue) attach(a object) *transcript.Entry {
	if a.text("type") != "queued_command" {
		return nil
	}
	text := a.content("prompt")
	if text == "" || take(&q.shown, text) {
		return nil
	}
	if i := slices.Index(q.waiting, text); i >= 0 {
		q.waiting[i] = "" // its removal is still to come, and must deliver nothing
	}
	mode := a.text("commandMode")
	if mode != "" && mode != "prompt" || a.flag("isMeta") || !fromHuman(a) || isNotice(text) {
		return userText(transcript.Injected, text)
	}
	return userText(transcript.Typed, text)
}

// delivered notes a user record, in case the queue did not record its leaving.
func (q *claudeQueue) delivered(text string) {
	take(&q.waiting, text)
	q.shown = nil
}

// next takes the named input from the queue, or else the oldest.
func (q *claudeQueue) next(text string) string {
	if text == "" && len(q.waiting) > 0 {
		text = q.waiting[0]
	}
	if !take(&q.waiting, text) {
		take(&q.waiting, "")
		return ""
	}
	return text
}

// heldInput is queued input that waits for the results of the running calls.
// The client records it first, but nothing may part a call from its result.
type heldInput struct {
	rec   record
	entry *transcript.Entry
}

// trackCalls releases held input once e has answered the last open call.
func (c *claudeReader) trackCalls(e *transcript.Entry) {
	for i := range e.Events {
		if ev := &e.Events[i]; ev.Kind == transcript.Call {
			c.open[ev.CallID] = true
		} else if ev.Kind == transcript.Result {
			delete(c.open, ev.CallID)
		}
	}
	if len(c.open) == 0 {
		c.release()
	}
}

func (c *claudeReader) release() {
	for _, input := range c.held {
		c.say(input.rec, input.entry)
		c.tree.extend(input.rec.fields)
	}
	c.held = nil
}

func push(list []string, text string) []string {
	return append(list[max(0, len(list)+1-maxQueued):], text)
}

func take(list *[]string, text string) bool {
	i := slices.Index(*list, text)
	if i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
	return i >= 0
}

// isRequest tells the user's words from notices and bare slash commands, which share the queue.
func isRequest(text string) bool {
	command := strings.HasPrefix(text, "/") && !strings.ContainsAny(text[1:], " /\n")
	return text != "" && !command && !isNotice(text)
}

func isNotice(text string) bool { return originOf(userText("", text)) != transcript.Typed }
