package archive

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// maxLineBytes leaves room for an entry's source bytes and its texts.
const maxLineBytes = 1 << 30

var headerPattern = textutil.Pattern(`^\s*\{\s*"unelide_export"\s*:`)

// Is reports whether r starts like an export. It consumes nothing.
func Is(r *bufio.Reader) bool {
	head, _ := r.Peek(256) // a read error comes back on the next read
	return headerPattern().Match(textutil.Decode(head))
}

// readLine gives the next line without the space around it, or io.EOF.
func readLine(r *bufio.Reader) ([]byte, error) {
	var b []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(b)+len(part) > maxLineBytes {
			return nil, fmt.Errorf("the line is longer than %d MiB", maxLineBytes>>20)
		}
		b = append(b, part...)
		if err == nil || errors.Is(err, io.EOF) && len(b) > 0 {
			return bytes.TrimSpace(textutil.Decode(b)), nil // each of several joined exports may have a byte order mark
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

func parseLine(b []byte) (line, error) {
	var l line
	err := json.Unmarshal(b, &l)
	// The decoder's own messages can quote the conversation.
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return l, errors.New("the line is damaged or cut short")
	}
	if l.Version > version {
		return l, fmt.Errorf("this export has version %d, and this Unelide reads up to version %d", l.Version, version)
	}
	if err != nil {
		return l, errors.New("a field has a value of the wrong form")
	}
	return l, nil
}

func (s *session) decode(owner string) transcript.Session {
	return transcript.Session{
		Owner: owner, ID: string(s.ID), Parent: string(s.Parent), Agent: string(s.Agent), Model: string(s.Model),
		Repo: string(s.Repo), Branch: string(s.Branch), Revision: string(s.Revision), Folder: string(s.Folder),
		Started: s.Started, Updated: s.Updated, Leaf: s.Leaf,
		Source: transcript.Source{Path: string(s.Source.Path), Format: s.Source.Format, Offset: s.Source.Offset, Digest: s.Source.Digest},
	}
}

func (l line) decodeEntry() (*transcript.Entry, error) {
	in := l.Entry
	e := &transcript.Entry{
		ID: in.ID, Parent: in.Parent, Role: in.Role, API: in.API, Raw: l.Raw,
		Reply: string(in.Reply), Folder: string(in.Folder), Time: in.Time, Compacts: in.Compacts, Kept: in.Kept, Pinned: in.Pinned,
	}
	if in.ID.IsZero() || len(in.Events) == 0 || in.Events[0].ID != in.ID || len(in.Digest) != len(e.Digest) {
		return nil, errors.New("the entry lacks its id, digest or first event")
	}
	copy(e.Digest[:], in.Digest)
	if l.RawText != "" {
		e.Raw = []byte(l.RawText)
	}
	if span := in.WireSpan; span != nil {
		if span[0] < 0 || span[0] > span[1] || span[1] > len(e.Raw) {
			return nil, errors.New("wire_span lies outside the entry's source bytes")
		}
		e.Wire = e.Raw[span[0]:span[1]]
	} else if in.Wire != "" {
		e.Wire = []byte(in.Wire)
	}
	// An editor or jq can respace the source bytes, which moves the span.
	if len(e.Wire) > 0 && !json.Valid(e.Wire) {
		return nil, errors.New("the entry's message is not JSON: the export was edited")
	}
	for _, ev := range in.Events {
		e.Events = append(e.Events, ev.decode())
	}
	return e, nil
}

func (in event) decode() transcript.Event {
	ev := transcript.Event{
		ID: in.ID, Ref: in.Ref, Kind: in.Kind, Origin: in.Origin, Text: string(in.Text),
		Tool: string(in.Tool), CallID: string(in.CallID), Call: in.Call, Outcome: transcript.Outcome{Status: in.Outcome},
		Images: in.Images, Documents: in.Documents, OpaqueTokens: in.OpaqueTokens, DisplayChars: in.DisplayChars, Handle: string(in.Handle),
		Purged: in.Erased,
	}
	if in.ExitCode != nil {
		ev.Outcome.Exit, ev.Outcome.HasExit = *in.ExitCode, true
	}
	return ev
}

func (in *record) decode() transcript.Record {
	return transcript.Record{Anchor: in.Anchor, Kind: in.Kind, Key: string(in.Key), Text: string(in.Text), Time: in.Time, Detail: in.Detail}
}

func (in *request) decode(previous transcript.Request) transcript.Request {
	r := transcript.Request{
		Leaf: in.Leaf, Window: in.Window, API: in.API, Model: string(in.Model), Settings: string(in.Settings),
		Prompt: previous.Prompt, Tools: previous.Tools,
		FullTokens: in.FullTokens, ViewTokens: in.ViewTokens, Usage: transcript.Usage(in.Usage), Time: in.Time,
	}
	if in.Prompt != nil {
		r.Prompt = string(*in.Prompt)
	}
	if in.Tools != nil {
		r.Tools = string(*in.Tools)
	}
	return r
}
