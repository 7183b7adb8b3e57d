package recall

import (
	"context"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Answer is what a tool gives the model.
type Answer struct {
	Text  string
	Media []transcript.Media // of the event that was read
}

// Answer is [Reader.Call] for a way in that can carry pictures and documents.
func (r Reader) Answer(ctx context.Context, name string, arguments []byte) (Answer, error) {
	tool := toolNamed(name, false)
	if tool.Name != ReadTool {
		text, err := r.Call(ctx, name, arguments)
		return Answer{Text: text}, err
	}
	req := ReadRequest{Media: true}
	if err := tool.decode(arguments, &req); err != nil {
		return Answer{}, err
	}
	page, err := r.readAnywhere(ctx, req)
	if err != nil {
		return Answer{}, err
	}
	var note string
	if tokens := page.mediaTokens(); r.MediaTokens > 0 && tokens > r.MediaTokens {
		page.Media, note = nil, fmt.Sprintf("\nWhat is not shown takes about %d tokens, and there is room for %d.", tokens, r.MediaTokens)
	}
	return Answer{page.ForModel() + note, page.Media}, nil
}

func (p Page) mediaTokens() (tokens int) {
	for _, m := range p.Media {
		tokens += wire.MediaTokens(m)
	}
	return tokens
}

// mediaOf reads an event's pictures and documents. Only those that are text can be redacted.
func (r Reader) mediaOf(ctx context.Context, session string, event *transcript.Event) ([]transcript.Media, error) {
	// Format 1 began without a count of documents, so their cost stands for it.
	if !event.HasMedia() && (event.OpaqueTokens == 0 || event.Kind == transcript.Thinking) {
		return nil, nil
	}
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, session) {
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(e.Events, func(ev transcript.Event) bool { return ev.ID == event.ID })
		if i < 0 {
			continue
		}
		media := wire.MediaOf(e, i)
		for j := range media {
			m := &media[j]
			m.Name = redact.Text(m.Name)
			if m.IsText() {
				m.Data = []byte(redact.Text(string(m.Data)))
			}
		}
		// An address with a secret in it would lead nowhere once redacted.
		return slices.DeleteFunc(media, func(m transcript.Media) bool { return redact.Text(m.URL) != m.URL }), nil
	}
	return nil, nil
}

// mediaNotes says which of the event's pictures and documents come with the page.
func (p Page) mediaNotes() (notes []string) {
	documents := 0
	for _, m := range p.Media {
		if m.Document {
			documents++
		}
	}
	note := func(noun string, held, attached int) {
		if attached > 0 {
			notes = append(notes, textutil.Count(attached, noun)+" attached")
		}
		if held > attached {
			notes = append(notes, textutil.Count(held-attached, noun)+" not shown")
		}
	}
	note("image", p.Images, len(p.Media)-documents)
	note("document", p.Documents, documents)
	return notes
}
