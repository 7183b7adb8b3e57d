// Package notes derives an agent's notes from the calls that wrote them. The
// log is their only storage, so they are durable and versioned with it, and
// follow the branch that they were written on.
package notes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// The tools' names.
const (
	WriteTool = "notes_write"
	ReadTool  = "notes_read"
	ResetTool = "new_context"
)

// The bounds on notes, in characters and in number.
const (
	MaxNameChars = 64
	MaxChars     = 8_000
	MaxNotes     = 50
)

// Note is the latest version of one note. Its text is not redacted.
type Note struct {
	Name, Text string
	Version    int
	Ref        transcript.Ref // of the call that wrote this version
}

// Book holds the notes of one path, the most recently written last.
type Book struct{ Notes []Note }

// Of replays the writes among entries, apart from those that failed or were denied.
func Of(entries []*transcript.Entry) *Book {
	var writes []*transcript.Event
	refused := map[transcript.ID]bool{}
	for _, e := range entries {
		for i := range e.Events {
			switch ev := &e.Events[i]; {
			case ev.Kind != transcript.Call && ev.Kind != transcript.Result || !clients.Is(ev.Tool, WriteTool):
			case ev.Kind == transcript.Call:
				writes = append(writes, ev)
			case ev.Outcome.Status == transcript.Failed || ev.Outcome.Status == transcript.Denied:
				refused[ev.Call] = true
			}
		}
	}
	b := &Book{}
	for _, ev := range writes {
		if !refused[ev.ID] {
			_, _ = b.Write(ev.Text, ev.Ref) // one past a bound was refused when it was made, too
		}
	}
	return b
}

// Write applies the arguments of a call to notes_write, or changes nothing.
func (b *Book) Write(arguments string, ref transcript.Ref) (Note, error) {
	args := gjson.GetMany(arguments, "name", "text", "append")
	note := Note{Name: strings.TrimSpace(args[0].Str), Text: args[1].Str, Version: 1, Ref: ref}
	switch {
	case note.Name == "" || textutil.Chars(note.Name) > MaxNameChars || strings.ContainsFunc(note.Name, unicode.IsControl):
		return Note{}, fmt.Errorf("a note's name is one line of 1 to %d characters", MaxNameChars)
	case args[1].Type != gjson.String:
		return Note{}, errors.New("a note needs text")
	}
	at := b.find(note.Name)
	if at < 0 && len(b.Notes) >= MaxNotes {
		return Note{}, fmt.Errorf("there are already %d notes: write to one of those", MaxNotes)
	}
	if at >= 0 {
		old := b.Notes[at]
		note.Version += old.Version
		if args[2].Bool() && old.Text != "" {
			note.Text = strings.TrimSuffix(old.Text, "\n") + "\n" + note.Text
		}
	}
	if chars := textutil.Chars(note.Text); chars > MaxChars {
		return Note{}, fmt.Errorf("the note would have %d characters and the limit is %d: write a shorter version, or start another", chars, MaxChars)
	}
	if at >= 0 {
		b.Notes = slices.Delete(b.Notes, at, at+1)
	}
	b.Notes = append(b.Notes, note)
	return note, nil
}

// Get finds a note by its name.
func (b *Book) Get(name string) (Note, bool) {
	if at := b.find(strings.TrimSpace(name)); at >= 0 {
		return b.Notes[at], true
	}
	return Note{}, false
}

func (b *Book) find(name string) int {
	return slices.IndexFunc(b.Notes, func(n Note) bool { return n.Name == name })
}
