package archive

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/unelide/unelide/internal/store"
)

// Imported counts what an export held of one session, and what was new.
type Imported struct {
	Session  string
	Entries  int
	Added    int // entries
	Records  int // added
	Requests int // added
}

// Import adds the sessions of an export to owner's, and skips what the store
// already has. It stops at the first bad line, since what follows may depend on
// it. All before that line is stored, and is counted even with an error.
func Import(ctx context.Context, into store.Store, owner, name string, r io.Reader) ([]Imported, error) {
	im := &importer{store: into, owner: owner}
	err := im.readAll(ctx, bufio.NewReaderSize(r, 1<<16))
	if closeErr := im.closeSession(ctx); err == nil {
		err = closeErr
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return im.done, err
}

type importer struct {
	store store.Store
	owner string

	lines   int // since the header, and including it; zero outside an export
	current *sessionWriter
	done    []Imported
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
		return nil
	case before == 0:
		return errors.New("the export's header is missing")
	case l.End != nil && l.End.Lines != before:
		return fmt.Errorf("the export had %d lines before its end, and has %d now", l.End.Lines, before)
	case l.End != nil:
		im.lines = 0
		return im.closeSession(ctx)
	case l.Session != nil:
		if err := im.closeSession(ctx); err != nil {
			return err
		}
		im.current, err = openSession(ctx, im.store, im.owner, l.Session)
		return err
	case im.current == nil:
		return errors.New("the line comes before any session")
	case l.Entry != nil:
		e, err := l.decodeEntry()
		if err != nil {
			return err
		}
		return im.current.addEntry(ctx, e, len(b))
	case l.Record != nil:
		return im.current.addRecord(ctx, l.Record.decode())
	case l.Request != nil:
		return im.current.addRequest(ctx, l.Request)
	}
	return errors.New("the line is not a session, entry, record or request")
}

func (im *importer) closeSession(ctx context.Context) error {
	w := im.current
	if w == nil {
		return nil
	}
	im.current = nil
	err := w.close(ctx)
	im.done = append(im.done, w.counts)
	return err
}
