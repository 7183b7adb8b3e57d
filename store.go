package unelide

import (
	"context"
	"fmt"

	"github.com/unelide/unelide/internal/engine"
)

// A Store holds conversations durably, in their original bytes. Get one from
// [Open]. It is safe for concurrent use, and other processes, such as the unelide
// command, may use the same location meanwhile.
type Store struct {
	_      [0]func() // not comparable, so that it may gain any field
	engine *engine.Engine
}

// Open opens the store at location, a file's path or a postgres:// URL, and
// creates it on first use. An empty location is the unelide command's default:
// $UNELIDE_STORE, or else a file in the user's data folder. The command's
// settings file is not read. The context bounds only the opening.
func Open(ctx context.Context, location string) (*Store, error) {
	e, err := engine.Open(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("unelide: %w", err)
	}
	return &Store{engine: e}, nil
}

// Close finishes any writes and closes the store. Call it after the last
// response has been read.
func (s *Store) Close() error { return s.engine.Close() }
