package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/archive"
	"github.com/unelide/unelide/internal/transcript"
)

// batch is what one worker has read and not yet committed. A unit's row goes in
// with the last of its entries, so an import can stop anywhere.
type batch struct {
	*Importer
	logs     []store.Log
	tallies  []tally // for each log
	size     int
	units    []store.Unit
	finished []finished
}

// tally is the session of a report that a log's new entries count towards.
type tally struct {
	report  *Report
	session int
}

type finished struct {
	report *Report
	*candidate
}

// addUnit fails only with the store or ctx.
func (b *batch) addUnit(ctx context.Context, c *candidate) error {
	r := &Report{Path: c.Path, Named: c.named}
	// The stamp, the digest and the reading come in that order, so that a write
	// between any two shows at the next import.
	c.now.Digest, r.Err = digest(c.Files)
	r.Unchanged = r.Err == nil && !c.last.Skipped && bytes.Equal(c.now.Digest, c.last.Digest)
	if r.Err == nil && !r.Unchanged && !b.addExportFile(ctx, r) {
		for t, err := range c.Read() {
			if err != nil {
				r.Err = cmp.Or(r.Err, err)
				continue
			}
			c.now.Agent = t.Session.Agent
			holdBackOpenLine(t, c.Path)
			if err := b.addTranscript(ctx, r, t, c.now.Path); err != nil {
				return err
			}
		}
		c.now.Skipped = r.NoTranscript() && len(r.Sessions) == 0
		// Only a client's own file needs a row to say that it is not pending.
		c.keep = r.Err == nil || c.now.Skipped && c.now.Agent != ""
	}
	c.keep = c.keep || r.Unchanged
	if c.keep && (!r.Unchanged || c.now.Stamp != c.last.Stamp || c.now.Settled) {
		b.units = append(b.units, c.now)
	}
	b.finished = append(b.finished, finished{r, c})
	return ctx.Err()
}

func (b *batch) addExportFile(ctx context.Context, r *Report) bool {
	f, err := os.Open(r.Path)
	if err != nil {
		return false // The reading will say why.
	}
	defer f.Close()
	_, isExport := b.addExport(ctx, r, f)
	return isExport
}

// addExport stores input at once if it is an export, and else gives it back unread.
func (b *batch) addExport(ctx context.Context, r *Report, input io.Reader) (rest io.Reader, isExport bool) {
	buffered := bufio.NewReader(input)
	isExport = archive.Is(buffered)
	if isExport {
		var result archive.Result
		result, r.Err = archive.Import(ctx, b.Engine.Store(), archive.Target{Owner: b.Owner, Whole: r.Named && b.Owner == ""}, r.Path, buffered)
		r.Sessions, r.Moved = result.Sessions, result.Moved
	}
	return buffered, isExport
}

// holdBackOpenLine leaves out a last line that the client is still writing. The
// log only grows, so the fragment would stay beside the finished line for good.
func holdBackOpenLine(t *source.Transcript, path string) {
	n := len(t.Entries)
	if n == 0 || !t.Entries[n-1].Bookkeeping() || json.Valid(t.Entries[n-1].Raw) {
		return
	}
	last := make([]byte, 1)
	if f, err := os.Open(path); err == nil {
		_, _ = f.ReadAt(last, t.Session.Source.Offset-1) // What cannot be checked counts as open.
		f.Close()
	}
	if last[0] != '\n' {
		t.Entries = t.Entries[:n-1]
	}
}

// addTranscript adds t and its sub-agents, which were read from path or a stream.
func (b *batch) addTranscript(ctx context.Context, r *Report, t *source.Transcript, path string) error {
	t.Session.Source.Path = path
	spills, problems := spillEntries(t)
	entries := append(t.Entries, spills...) //nolint:gocritic // t is not used again.
	r.Problems, r.Unknown = append(append(r.Problems, t.Problems...), problems...), r.Unknown+t.Unknown
	at := tally{r, len(r.Sessions)}
	r.Sessions = append(r.Sessions, archive.Imported{Session: t.Session.ID, Entries: len(entries)})

	// The leaf must not be stored ahead of its entry.
	unfinished, start := t.Session, 0
	unfinished.Leaf = transcript.ID{}
	for i, e := range entries {
		if b.size > batchBytes {
			b.logs, b.tallies = append(b.logs, store.Log{Session: unfinished, Entries: entries[start:i]}), append(b.tallies, at)
			if err := b.commit(ctx); err != nil {
				return err
			}
			start = i
		}
		b.size += max(len(e.Raw), len(e.Events[0].Text))
	}
	b.logs, b.tallies = append(b.logs, store.Log{Session: t.Session, Entries: entries[start:]}), append(b.tallies, at)
	for _, sub := range t.Subagents {
		if err := b.addTranscript(ctx, r, sub, path); err != nil {
			return err
		}
	}
	return nil
}

// commit stores the batch, reports the units that it finishes, and empties it.
func (b *batch) commit(ctx context.Context) error {
	if len(b.logs) > 0 || len(b.units) > 0 {
		added, err := b.Engine.Import(ctx, b.Owner, b.logs, b.units)
		if err != nil {
			return err
		}
		for i, at := range b.tallies {
			at.report.Sessions[at.session].Added += added[i]
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range b.finished {
		if f.now.Settled && (!f.keep || f.now.Skipped) {
			b.tried[f.now.Path] = f.now.Stamp
		}
		b.done += f.now.Stamp.Size
		b.Report(*f.report)
	}
	if b.Progress != nil {
		b.Progress(b.done, b.total)
	}
	*b = batch{Importer: b.Importer}
	return nil
}
