package recall

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

// ToolsFor gives Tools, and with withNotes those of notes mode too.
func ToolsFor(withNotes bool) []Tool {
	if !withNotes {
		return Tools()
	}
	return append(Tools(), Tool{
		notes.WriteTool, "Write a named note for yourself. Notes are shown again after earlier turns are omitted.",
		json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"text":{"type":"string"},` +
			`"append":{"type":"boolean","description":"Add to the note instead of replacing it"}},` +
			`"required":["name","text"],"additionalProperties":false}`),
	}, Tool{
		notes.ReadTool, "Read one of your notes, or with no name list them.",
		json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"additionalProperties":false}`),
	}, Tool{
		notes.ResetTool, "Start a fresh context window: earlier turns give way to an index and your notes. Write notes first.",
		json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`),
	})
}

// callNotes answers a tool of notes mode. It changes nothing but the book that
// it is given: a call takes effect by standing in the log.
func (r Reader) callNotes(ctx context.Context, tool Tool, arguments []byte) (string, error) {
	if err := tool.decode(arguments, &struct{}{}); err != nil {
		return "", err
	}
	if tool.Name == notes.ResetTool {
		return "A fresh window starts now, unless no work has been done in this one. Carry on with the task.", nil
	}
	book, err := r.Notes(ctx)
	if err != nil {
		return "", err
	}
	if tool.Name == notes.WriteTool {
		note, err := book.Write(string(arguments), "")
		if err != nil {
			return "", fmt.Errorf("%w note: %w", ErrInvalid, err)
		}
		if r.KeepNote != nil {
			if err := r.KeepNote(ctx, arguments); err != nil {
				return "", err
			}
		}
		return fmt.Sprintf("Saved as version %d, with %s.", note.Version, textutil.Count(textutil.Chars(note.Text), "character")), nil
	}

	book = &notes.Book{Notes: slices.DeleteFunc(slices.Clone(book.Notes), func(n notes.Note) bool { return n.Ref != "" && r.denied(ctx, "", n.Ref) })}
	name := gjson.GetBytes(arguments, "name").Str
	if note, ok := book.Get(name); ok {
		return fmt.Sprintf("Your note, version %d:\n%s", note.Version, textutil.Fence(redact.Text(note.Text))), nil
	}
	list := "You have no notes."
	if len(book.Notes) > 0 {
		var lines []string
		for _, note := range slices.Backward(book.Notes) {
			lines = append(lines, fmt.Sprintf("%s (version %d, %s)",
				redact.Text(note.Name), note.Version, textutil.Count(textutil.Chars(note.Text), "character")))
		}
		list = "Your notes, the latest first:\n" + textutil.Fence(strings.Join(lines, "\n"))
	}
	if name != "" {
		return "", fmt.Errorf("%w name: no note has it. %s", ErrInvalid, list)
	}
	return list, nil
}
