package archive

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Target says whose an export becomes.
type Target struct {
	Owner string // of the sessions, whatever the file says
	Whole bool   // but a whole store is accepted, with its own owners
}

// Result counts what is durable, even after an error.
type Result struct {
	Sessions []Imported
	Moved    *Moved // nil unless the export was of a whole store
}

// Imported counts what an export held of one session, and what was new.
type Imported struct {
	Owner    string // if the export chose it
	Session  string
	Entries  int
	Added    int // entries
	Records  int // added
	Requests int // added

	ErasedHere  bool // so it was skipped
	ErasedThere bool // and this store has it still
}

var errWhole = errors.New("this is an export of a whole store, with its own owners and access tokens; to take those, name the file itself and give no owner")

// Import adds the sessions of an export, and skips what the store already has.
// It stops at the first bad line, since what follows may depend on it. All before
// that line is stored.
func Import(ctx context.Context, into store.Store, to Target, name string, r io.Reader) (Result, error) {
	im := &importer{store: into, to: to}
	err := im.readAll(ctx, bufio.NewReaderSize(textutil.DecodeReader(r), 1<<16))
	if err != nil && im.current != nil && im.current.erased() {
		im.current = nil // Its shape could never be completed.
	}
	if closeErr := im.flush(ctx); err == nil {
		err = closeErr
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return im.done, err
}

type importer struct {
	store store.Store
	to    Target

	lines   int          // since the header, and including it; zero outside an export
	whole   *storeWriter // nil outside an export of a whole store
	current *sessionWriter
	done    Result
}

func (im *importer) readAll(ctx context.Context, r *bufio.Reader) error {
	empty := true
	for n := 1; ; n++ {
		b, err := readLine(r)
		switch {
		case errors.Is(err, io.EOF) && empty:
			return errors.New("it is empty")
		case errors.Is(err, io.EOF) && im.lines > 0:
			return fmt.Errorf("the export is cut short after line %d", n-1)
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && len(b) > 0:
			empty, err = false, im.apply(ctx, b)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
}

func (im *importer) apply(ctx context.Context, b []byte) error {
	l, err := parseLine(b)
	if err != nil {
		return err
	}
	before := im.lines
	im.lines++
	switch {
	case l.Version > 0 && before > 0:
		return errors.New("a new export starts before the last one ended")
	case l.Version > 0:
		return im.start(ctx, l.Store)
	case before == 0:
		return errors.New("the export's header is missing")
	case l.End != nil && l.End.Lines != before:
		return fmt.Errorf("the export had %d lines before its end, and has %d now", l.End.Lines, before)
	case l.End != nil:
		im.lines = 0
		return im.flush(ctx)
	case l.Owner != nil || l.Token != nil || l.Tombstone != nil:
		if im.whole == nil {
			return errors.New("only an export of a whole store has owners, tokens and tombstones")
		}
		if err := im.closeSession(ctx); err != nil {
			return err
		}
		return im.whole.apply(ctx, l)
	case l.Session != nil:
		return im.startSession(ctx, l.Session)
	case im.current == nil:
		return errors.New("the line comes before any session")
	case l.Entry != nil:
		e, err := l.decodeEntry()
		if err != nil {
			return err
		}
		return im.current.addEntry(ctx, e, len(b))
	case l.Record != nil:
		return im.current.addRecord(ctx, l.Record.decode(), len(b))
	case l.Request != nil:
		return im.current.addRequest(ctx, l.Request, len(b))
	}
	return errors.New("the line is not a session, entry, record or request")
}

func (im *importer) start(ctx context.Context, whole *wholeStore) (err error) {
	im.whole = nil
	if whole == nil {
		return nil
	}
	if !im.to.Whole {
		return errWhole
	}
	im.whole, err = openStore(ctx, im.store, whole)
	if err == nil {
		im.done.Moved = im.whole.counts
	}
	return err
}

func (im *importer) startSession(ctx context.Context, in *session) (err error) {
	if err := im.flush(ctx); err != nil {
		return err
	}
	owner := im.to.Owner
	switch {
	case im.whole == nil:
		in.History = nil
	case im.whole.owner == nil:
		return errNoOwner
	default:
		owner = *im.whole.owner
	}
	im.current, err = openSession(ctx, im.store, owner, in)
	if err == nil && im.whole != nil {
		im.current.counts.Owner = owner
	}
	return err
}

func (im *importer) flush(ctx context.Context) error {
	if err := im.closeSession(ctx); err != nil || im.whole == nil {
		return err
	}
	return im.whole.flush(ctx)
}

func (im *importer) closeSession(ctx context.Context) error {
	w := im.current
	if w == nil {
		return nil
	}
	im.current = nil
	err := w.close(ctx)
	if !w.erased() || w.counts.ErasedThere {
		im.done.Sessions = append(im.done.Sessions, w.counts)
	}
	return err
}
