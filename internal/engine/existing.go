package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// OpenExisting is [Open], except that it fails where that would create a store.
func OpenExisting(ctx context.Context, location string) (_ *Engine, err error) {
	if location == "" {
		if location, err = defaultLocation(); err != nil {
			return nil, err
		}
	}
	switch info, err := os.Stat(location); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no store at %s", location)
	case err == nil && info.Size() == 0:
		return nil, fmt.Errorf("there is no store at %s: the file is empty", location)
	}
	return Open(ctx, location)
}
