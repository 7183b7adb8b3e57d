// Package importer brings transcripts on disk into the store, and keeps up with
// them. It never writes to a source.
package importer

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/archive"
)

const (
	// batchBytes of source go into one commit, which other writers wait for.
	batchBytes = 8 << 20
	batchUnits = 256
	// heldBytes of source are in memory at once. A larger unit is read alone.
	heldBytes = 3 * batchBytes
)

// Report is what became of one unit. What it counts is durable.
type Report struct {
	Path      string
	Named     bool // by the user, rather than found in a folder
	Unchanged bool
	Sessions  []archive.Imported
	Moved     *archive.Moved // if it was an export of a whole store
	Problems  []source.Problem
	Unknown   int   // records of a type that we don't know
	Err       error // why the unit, or the rest of it, was skipped; it names the file
}

// NoTranscript reports whether the unit was skipped for holding something else.
func (r Report) NoTranscript() bool {
	return errors.Is(r.Err, source.ErrNotRecognised) || errors.Is(r.Err, source.ErrBinary) || errors.Is(r.Err, source.ErrEmpty)
}

// Importer imports for one owner. It calls its functions one at a time.
type Importer struct {
	Engine   *engine.Engine
	Owner    string
	Report   func(Report)
	Progress func(doneBytes, totalBytes int64) // optional

	mu          sync.Mutex
	done, total int64
	// A unit that failed, or an export, is read once for each Importer unless it changes.
	tried map[string]store.Stamp
}

// Run imports what is new in the given files and folders, or with none in every
// known client's history. A unit that fails is reported and does not stop the
// others. Run fails only with the store or ctx, and another run then carries on.
func (im *Importer) Run(ctx context.Context, paths []string) error {
	known, err := knownUnits(ctx, im.Engine.Store(), im.Owner)
	if err != nil {
		return err
	}
	l := newListing()
	if len(paths) == 0 {
		l.addHistory()
	}
	for _, path := range paths {
		l.addPath(path)
	}
	for _, r := range l.problems {
		im.Report(r)
	}
	return im.readAll(ctx, im.changed(l.candidates(known)))
}

// changed reports the candidates that need no reading, and gives the others.
func (im *Importer) changed(candidates []*candidate) (changed []*candidate) {
	im.done, im.total = 0, 0
	if im.tried == nil {
		im.tried = map[string]store.Stamp{}
	}
	for _, c := range candidates {
		tried, ok := im.tried[c.now.Path]
		switch {
		case c.err != nil:
			im.Report(Report{Path: c.Path, Named: c.named, Err: c.err})
		// What was skipped is tried again, since a newer program may read it.
		case ok && tried == c.now.Stamp, c.last.Settled && !c.last.Skipped && c.last.Stamp == c.now.Stamp:
			im.Report(Report{Path: c.Path, Named: c.named, Unchanged: true})
		default:
			changed, im.total = append(changed, c), im.total+c.now.Stamp.Size
		}
	}
	return changed
}

// readAll gives each worker a run of units, so that some read while one writes.
func (im *Importer) readAll(parent context.Context, candidates []*candidate) error {
	workers, ctx := errgroup.WithContext(parent)
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, 4))
	memory := semaphore.NewWeighted(heldBytes)
	for len(candidates) > 0 {
		n, size := 1, candidates[0].now.Stamp.Size
		for ; n < min(len(candidates), batchUnits) && size+candidates[n].now.Stamp.Size <= batchBytes; n++ {
			size += candidates[n].now.Stamp.Size
		}
		run, held := candidates[:n], min(size, heldBytes)
		candidates = candidates[n:]
		if memory.Acquire(ctx, held) != nil {
			break
		}
		workers.Go(func() error {
			defer memory.Release(held)
			b := batch{Importer: im}
			for _, c := range run {
				if err := b.addUnit(ctx, c); err != nil {
					return err
				}
			}
			return b.commit(ctx)
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return parent.Err()
}

// Stream imports one transcript or export that cannot be read again.
func (im *Importer) Stream(ctx context.Context, name string, r io.Reader) error {
	b, report := batch{Importer: im}, &Report{Path: name, Named: true}
	r, isExport := b.addExport(ctx, report, r)
	if !isExport {
		if t, err := source.Read(name, r); err != nil {
			report.Err = err
		} else if err := b.addTranscript(ctx, report, t, ""); err != nil {
			return err
		}
	}
	b.finished = append(b.finished, finished{report, &candidate{}})
	return b.commit(ctx)
}
