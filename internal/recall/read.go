package recall

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// ReadRequest asks for a page of one event.
type ReadRequest struct {
	Ref     string `json:"ref"`
	Lines   string `json:"lines,omitempty"`   // A:B, A:, :B or A; from 1, inclusive
	Pattern string `json:"pattern,omitempty"` // RE2; selects the lines that match
	Cursor  string `json:"cursor,omitempty"`  // from an earlier page; remembers Lines and Pattern

	// All lifts the page's bound. It has no JSON name, so a model cannot set it.
	All bool `json:"-"`
	// Media asks for the event's pictures and documents, which come with its first page.
	Media bool `json:"-"`
	// Raw leaves secrets in, for the owner. A model cannot set it either.
	Raw bool `json:"-"`
	// Files asks what is known of the files in a call or result, for the heading.
	Files bool `json:"-"`

	// forModel decodes a call's arguments, and adds the other half of a call and its result.
	forModel bool
}

// Page is part of an event's text. The pages of one selection, joined, are
// exactly that selection.
type Page struct {
	About
	Call       transcript.Ref     `json:"call,omitempty"`  // the call that a result answers
	Whole      transcript.Ref     `json:"whole,omitempty"` // all of a result that the client put in a file
	Text       string             `json:"text"`
	Redacted   bool               `json:"redacted,omitempty"`   // the event's text had secrets taken out
	FirstLine  int                `json:"first_line,omitempty"` // of Text, unless a pattern chose it
	LastLine   int                `json:"last_line,omitempty"`
	Matches    *int               `json:"matches,omitempty"` // lines that match the pattern, on all pages
	TotalLines int                `json:"total_lines"`
	TotalChars int                `json:"total_chars"`
	Images     int                `json:"images,omitempty"` // held by the event, and not in Text
	Documents  int                `json:"documents,omitempty"`
	Media      []transcript.Media `json:"attachments,omitempty"`
	NextCursor string             `json:"next_cursor"` // empty on the last page

	earlier bool // it is from outside the conversation
	partner *partner
	files   []fileCopy
}

// Read gives one page. It fails with ErrInvalid for a bad request, and with
// ErrMalformedRef or transcript.ErrNotFound, ErrExpired or ErrPurged for its ref.
func (r Reader) Read(ctx context.Context, req ReadRequest) (Page, error) {
	ref, ok := transcript.ParseRef(req.Ref)
	if !ok {
		return Page{}, fmt.Errorf("%w %s: a ref is r- and at least 8 letters and digits", ErrMalformedRef, quote(req.Ref))
	}
	at, err := req.start(ref)
	if err != nil {
		return Page{}, err
	}
	re, err := at.compile()
	if err != nil {
		return Page{}, err
	}
	found, err := r.event(ctx, ref)
	if err != nil {
		return Page{}, err
	}
	text, redacted := req.textOf(&found.Event)
	page := Page{About: about(found), TotalLines: countLines(text), TotalChars: textutil.Chars(text), Images: found.Images}
	page.Redacted = redacted
	page.Call, err = r.refOf(ctx, found.Call)
	if err != nil {
		return Page{}, err
	}
	page.Documents = found.Documents
	if req.Media && at == (cursor{}) {
		page.Media, err = r.mediaOf(ctx, found.Session, &found.Event)
		if err != nil {
			return Page{}, err
		}
	}
	page.Whole, err = r.wholeOf(ctx, found)
	if err != nil {
		return Page{}, err
	}
	if at.first > max(1, page.TotalLines) {
		return Page{}, invalid("lines", "%s has only %s", ref, textutil.Count(page.TotalLines, "line"))
	}

	selected := at.lines(text)
	if re != nil {
		page.Matches = new(int)
		selected, *page.Matches, err = grep(ctx, selected, at.firstLine(), re)
		if err != nil {
			return Page{}, err
		}
	}
	if at.offset > len(selected) {
		return Page{}, invalid("cursor", "it points past the end of %s; start again without it", ref)
	}
	if req.Files || req.forModel {
		if err := r.explain(ctx, &page, found, req.forModel && at == (cursor{})); err != nil {
			return Page{}, err
		}
	}
	end, room := len(selected), r.pageChars()
	if page.partner != nil {
		room = max(1, room-textutil.Chars(page.partner.text))
	}
	if !req.All {
		end = pageEnd(selected, at.offset, room)
	}
	page.Text = selected[at.offset:end]
	if re == nil && page.Text != "" {
		page.FirstLine = at.firstLine() + strings.Count(selected[:at.offset], "\n")
		page.LastLine = page.FirstLine + countLines(page.Text) - 1
	}
	if end < len(selected) {
		page.NextCursor = cursor{end, at.selection}.encode(string(ref))
	}
	return page, nil
}

// textOf gives the text to page through, and reports whether secrets were taken out.
func (req ReadRequest) textOf(ev *transcript.Event) (text string, redacted bool) {
	switch {
	case req.Raw:
		return ev.Text, false
	case req.forModel:
		return legible(ev)
	}
	text = redact.Text(ev.Text)
	return text, text != ev.Text
}

// explain adds to a page of a call or result what only the two together tell.
// The partner has the room that the event leaves, and at least a quarter of it.
func (r Reader) explain(ctx context.Context, page *Page, found store.Found, withPartner bool) error {
	call, result, ok, err := r.pairOf(ctx, found)
	if !ok {
		return err
	}
	if withPartner {
		other := call
		if found.Kind == transcript.Call {
			other = result
		}
		page.partner = newPartner(other, max(r.pageChars()/4, r.pageChars()-page.TotalChars))
		page.Redacted = page.Redacted || page.partner.redacted
	}
	page.files, err = r.filesOf(ctx, call, result)
	return err
}

// start gives the request's selection, and the place in it to read from.
func (req ReadRequest) start(ref transcript.Ref) (cursor, error) {
	asked, err := parseSelection(req.Lines, req.Pattern)
	if err != nil || req.Cursor == "" {
		return cursor{selection: asked}, err
	}
	c, err := decodeCursor(req.Cursor, string(ref), "ref")
	if err == nil && asked != (selection{}) && asked != c.selection {
		err = invalid("cursor", "it continues other lines or another pattern; give the cursor alone")
	}
	return c, err
}

func (r Reader) event(ctx context.Context, ref transcript.Ref) (store.Found, error) {
	found, err := r.allowedEvent(ctx, ref)
	switch {
	// Bookkeeping, which has no role, is never shown to a model.
	case errors.Is(err, transcript.ErrNotFound), err == nil && found.Role == "":
		return store.Found{}, fmt.Errorf("%w ref %s", transcript.ErrNotFound, ref)
	case errors.Is(err, transcript.ErrExpired):
		return store.Found{}, fmt.Errorf("%w ref %s: its session is past its retention", transcript.ErrExpired, ref)
	case errors.Is(err, transcript.ErrPurged):
		return store.Found{}, fmt.Errorf("%w ref %s: it was erased for good", transcript.ErrPurged, ref)
	}
	return found, err
}

// refOf gives the stored ref of an event, which a collision may have made
// longer, or "" if the event cannot be read.
func (r Reader) refOf(ctx context.Context, id transcript.ID) (transcript.Ref, error) {
	found, _, err := r.eventByID(ctx, id)
	return found.Ref, err
}
