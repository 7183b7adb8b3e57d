package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// Export writes sessions to w, one entry at a time. Secrets are redacted unless
// raw is set. Ids and refs are the same either way.
func Export(ctx context.Context, w io.Writer, from store.Store, sessions []store.SessionInfo, raw bool) error {
	x := newExporter(w, raw)
	if err := x.write(line{Version: version, Redacted: new(!raw)}); err != nil {
		return err
	}
	for _, s := range sessions {
		if err := x.writeSession(ctx, from, s, nil); err != nil {
			return err
		}
	}
	return x.end()
}

type exporter struct {
	w     *bufio.Writer
	raw   bool
	lines int
}

func newExporter(w io.Writer, raw bool) *exporter {
	return &exporter{w: bufio.NewWriterSize(w, 1<<16), raw: raw}
}

func (x *exporter) end() error {
	if err := x.write(line{End: &end{Lines: x.lines}}); err != nil {
		return err
	}
	return x.w.Flush()
}

func (x *exporter) write(l line) error {
	// The encoder would take the spaces out of Raw, so it is spliced in by hand.
	raw := l.Raw
	l.Raw = nil
	b, err := marshal(l)
	if err != nil {
		return err
	}
	if raw != nil {
		b = fmt.Appendf(b[:len(b)-1], `,"raw":%s}`, []byte(raw))
	}
	x.lines++
	_, err = x.w.Write(append(b, '\n'))
	return err
}

func (x *exporter) writeSession(ctx context.Context, from store.Store, s store.SessionInfo, h *history) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("export session %s: %w", s.ID, err)
		}
	}()
	// Entries are read last, so that a session that is still growing cannot
	// export a record without its anchor.
	records, err := from.Records(ctx, s.Owner, s.ID)
	if err != nil {
		return err
	}
	requests, err := from.Requests(ctx, s.Owner, s.ID)
	if err != nil {
		return err
	}
	if err := x.write(line{Session: x.session(s, h)}); err != nil {
		return err
	}
	for e, err := range from.Entries(ctx, s.Owner, s.ID) {
		if err != nil {
			return err
		}
		if err := x.write(x.entryLine(e)); err != nil {
			return err
		}
	}
	for _, r := range records {
		out := record{Anchor: r.Anchor, Kind: r.Kind, Key: text(r.Key), Time: r.Time, Detail: r.Detail, Text: x.text(r.Text)}
		if fold := r.Detail.Fold; fold != nil {
			fold.Summary = string(x.text(fold.Summary))
		}
		if r.Kind == transcript.HiddenRecord {
			out.Text = text(x.data([]byte(r.Text)))
		}
		if err := x.write(line{Record: &out}); err != nil {
			return err
		}
	}
	var previous transcript.Request
	for _, r := range requests {
		if err := x.write(line{Request: x.request(r, previous)}); err != nil {
			return err
		}
		previous = r
	}
	return nil
}

func (x *exporter) text(s string) text {
	if x.raw {
		return text(s)
	}
	return text(redact.Text(s))
}

// data redacts what may be JSON, and keeps it JSON if it is.
func (x *exporter) data(b []byte) []byte {
	if x.raw {
		return b
	}
	return redact.JSON(b)
}

func (x *exporter) session(s store.SessionInfo, h *history) *session {
	return &session{
		ID: text(s.ID), Parent: text(s.Parent), Agent: x.text(s.Agent), Model: x.text(s.Model),
		Repo: x.text(s.Repo), Branch: x.text(s.Branch), Revision: x.text(s.Revision), Folder: x.text(s.Folder),
		Started: s.Started, Updated: s.Updated, Expires: s.Expires, Leaf: s.Leaf, History: h,
		Source: source{Path: x.text(s.Source.Path), Format: s.Source.Format, Offset: s.Source.Offset, Digest: s.Source.Digest},
	}
}

func (x *exporter) entryLine(e *transcript.Entry) line {
	out := &entry{
		ID: e.ID, Parent: e.Parent, Role: e.Role, Digest: e.Digest[:], API: e.API,
		Reply: text(e.Reply), Folder: x.text(e.Folder), Time: e.Time, Compacts: e.Compacts, Kept: e.Kept, Pinned: e.Pinned,
	}
	for _, ev := range e.Events {
		out.Events = append(out.Events, x.event(ev))
	}
	raw := x.data(e.Raw)
	if len(e.Wire) > 0 {
		wire := x.data(e.Wire)
		if at := bytes.Index(raw, wire); at >= 0 {
			out.WireSpan = &[2]int{at, at + len(wire)}
		} else {
			out.Wire = text(wire)
		}
	}
	if embeddable(raw) {
		return line{Entry: out, Raw: raw}
	}
	return line{Entry: out, RawText: text(raw)}
}

// embeddable reports whether raw reads back unchanged as a value on one line.
func embeddable(raw []byte) bool {
	return len(bytes.TrimSpace(raw)) == len(raw) && !bytes.ContainsAny(raw, "\r\n") && utf8.Valid(raw) &&
		json.Valid(raw)
}

func (x *exporter) event(ev transcript.Event) event {
	out := event{
		ID: ev.ID, Ref: ev.Ref, Kind: ev.Kind, Origin: ev.Origin,
		Tool: x.text(ev.Tool), CallID: text(ev.CallID), Call: ev.Call, Outcome: ev.Outcome.Status,
		Images: ev.Images, Documents: ev.Documents, OpaqueTokens: ev.OpaqueTokens, DisplayChars: ev.DisplayChars, Handle: x.text(ev.Handle),
		Erased: ev.Purged,
	}
	if ev.Kind == transcript.Call {
		out.Text = text(x.data([]byte(ev.Text)))
	} else {
		out.Text = x.text(ev.Text)
	}
	if ev.Outcome.HasExit {
		out.ExitCode = &ev.Outcome.Exit
	}
	return out
}

func (x *exporter) request(r, previous transcript.Request) *request {
	out := &request{
		Leaf: r.Leaf, Window: r.Window, API: r.API, Model: x.text(r.Model), Settings: text(x.data([]byte(r.Settings))),
		FullTokens: r.FullTokens, ViewTokens: r.ViewTokens, Usage: usage(r.Usage), Time: r.Time,
	}
	if r.Prompt != previous.Prompt {
		out.Prompt = new(text(x.data([]byte(r.Prompt))))
	}
	if r.Tools != previous.Tools {
		out.Tools = new(text(x.data([]byte(r.Tools))))
	}
	return out
}
