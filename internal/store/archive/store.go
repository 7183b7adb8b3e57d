package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// These occur only in an export of a whole store.
type (
	wholeStore struct {
		Key []byte `json:"key"`
	}
	owner struct {
		Name text `json:"name"`
	}
	token struct {
		Hash    []byte    `json:"hash"`
		Name    text      `json:"name"`
		Created time.Time `json:"created"`
		Revoked time.Time `json:"revoked,omitzero"`
	}
	tombstone struct {
		Digest []byte    `json:"digest"`
		Time   time.Time `json:"time"`
	}
	history struct {
		Created  time.Time       `json:"created"`
		Erasures int             `json:"erasures,omitempty"`
		Erased   string          `json:"erased,omitempty"`
		Expired  []transcript.ID `json:"expired,omitempty"`
	}
)

// ExportStore writes a whole store as it is at one moment: every owner's exact
// bytes, token hashes and tombstones, and the store's key.
func ExportStore(ctx context.Context, w io.Writer, from store.Store) error {
	return from.Snapshot(ctx, func(from store.Store) error {
		key, err := from.Key(ctx)
		if err != nil {
			return err
		}
		owners, err := from.Owners(ctx)
		if err != nil {
			return err
		}
		tokens, err := from.Tokens(ctx)
		if err != nil {
			return err
		}
		x := newExporter(w, true)
		err = x.write(line{Version: version, Redacted: new(false), Store: &wholeStore{key}})
		for i := 0; err == nil && i < len(owners); i++ {
			err = x.writeOwner(ctx, from, owners[i], tokens)
		}
		if err != nil {
			return err
		}
		return x.end()
	})
}

// writeOwner puts the tombstones first, so that they hold even in half a copy.
func (x *exporter) writeOwner(ctx context.Context, from store.Store, name string, tokens []store.Token) error {
	tombstones, err := from.Tombstones(ctx, name)
	if err != nil {
		return err
	}
	histories, err := from.Histories(ctx, name)
	if err != nil {
		return err
	}
	err = x.write(line{Owner: &owner{text(name)}})
	for _, t := range tombstones {
		if err == nil {
			err = x.write(line{Tombstone: new(tombstone(t))})
		}
	}
	for _, t := range tokens {
		if err == nil && t.Owner == name {
			err = x.write(line{Token: &token{t.Hash[:], text(t.Name), t.Created, t.Revoked}})
		}
	}
	if err != nil {
		return err
	}
	for _, h := range histories {
		s := store.SessionInfo{Session: transcript.Session{Owner: name, ID: h.Session, Parent: h.Parent}}
		if h.Erased == "" {
			s, err = from.Session(ctx, name, h.Session)
			if err != nil {
				return err
			}
		}
		if err := x.writeSession(ctx, from, s, &history{h.Created, h.Erasures, h.Erased, h.Expired}); err != nil {
			return err
		}
	}
	return nil
}

// Moved counts what an export of a whole store held beside its sessions.
type Moved struct {
	Owners, Tokens, Tombstones int

	// Merged says that the store had sessions or tombstones under another key. It
	// then keeps that, and takes no live token: a file must not let anyone in.
	Merged     bool
	TokensLeft int
}

const batchTombstones = 4096

// storeWriter stores the lines that only an export of a whole store has.
type storeWriter struct {
	store      store.Store
	counts     *Moved
	owner      *string // nil before the first
	tombstones []store.Tombstone
}

func openStore(ctx context.Context, into store.Store, in *wholeStore) (*storeWriter, error) {
	same, err := into.AdoptKey(ctx, in.Key)
	if err != nil {
		return nil, err
	}
	return &storeWriter{store: into, counts: &Moved{Merged: !same}}, nil
}

var errNoOwner = errors.New("the line comes before any owner")

func (w *storeWriter) apply(ctx context.Context, l line) error {
	switch {
	case l.Owner != nil:
		if err := w.flush(ctx); err != nil {
			return err
		}
		w.owner = new(string(l.Owner.Name))
		w.counts.Owners++
		return w.store.AddTombstones(ctx, *w.owner, nil) // This adds the owner, who may have nothing.
	case w.owner == nil:
		return errNoOwner
	case l.Token != nil:
		return w.addToken(ctx, l.Token)
	}
	w.tombstones = append(w.tombstones, store.Tombstone(*l.Tombstone))
	if len(w.tombstones) < batchTombstones {
		return nil
	}
	return w.flush(ctx)
}

func (w *storeWriter) addToken(ctx context.Context, in *token) error {
	t := store.Token{Owner: *w.owner, Name: string(in.Name), Created: in.Created, Revoked: in.Revoked}
	if len(in.Hash) != len(t.Hash) || t.Created.IsZero() {
		return errors.New("the token lacks its hash or time")
	}
	if copy(t.Hash[:], in.Hash); w.counts.Merged && t.Live() {
		w.counts.TokensLeft++
		return nil
	}
	w.counts.Tokens++
	return w.store.AddToken(ctx, t)
}

func (w *storeWriter) flush(ctx context.Context) error {
	batch := w.tombstones
	w.tombstones = nil
	if len(batch) == 0 {
		return nil
	}
	if err := w.store.AddTombstones(ctx, *w.owner, batch); err != nil {
		return fmt.Errorf("store the tombstones: %w", err)
	}
	w.counts.Tombstones += len(batch)
	return nil
}
