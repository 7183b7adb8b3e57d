package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/unelide/unelide/internal/store/postgres"
)

// OpenExisting is [Open], except that it fails where that would create a store.
func OpenExisting(ctx context.Context, location string) (*Engine, error) {
	location, err := Locate(location)
	if err != nil {
		return nil, err
	}
	if err := exists(ctx, location); err != nil {
		return nil, err
	}
	return Open(ctx, location)
}

func exists(ctx context.Context, location string) error {
	if postgres.IsURL(location) {
		size, err := postgres.Size(ctx, location)
		if err == nil && size == 0 {
			return errors.New("there is no store in that database's schema")
		}
		return err
	}
	switch info, err := os.Stat(location); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no store at %s", location)
	case err == nil && info.Size() == 0:
		return fmt.Errorf("there is no store at %s: the file is empty", location)
	}
	return nil
}
