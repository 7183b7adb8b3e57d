package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
)

// Backup copies a store, as it is at one moment, into a new SQLite store at
// dest that only its owner can read. dest appears whole or not at all.
func Backup(ctx context.Context, from store.Store, dest string) error {
	dest, err := filepath.Abs(dest)
	if err != nil {
		return err
	}
	// SQLite would apply another database's log or journal to the copy.
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if _, err := os.Lstat(dest + suffix); err == nil {
			return fmt.Errorf("%s: %w", dest+suffix, fs.ErrExist)
		}
	}
	folder := filepath.Dir(dest)
	scratch, err := os.MkdirTemp(folder, ".unelide-backup-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", folder, cause(err))
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "store.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if file, ok := from.(*sqlite.Store); ok {
		err = file.CopyTo(ctx, path)
	} else {
		err = moveToFile(ctx, from, path)
	}
	if err == nil {
		err = syncFile(path, os.O_RDWR)
	}
	if err == nil {
		err = publish(path, dest)
	}
	if err != nil {
		return fmt.Errorf("back up to %s: %w", dest, err)
	}
	_ = syncFile(folder, os.O_RDONLY) // Not every system can sync a folder.
	return nil
}

// cause leaves out the name of a file that the user never chose.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

func moveToFile(ctx context.Context, from store.Store, path string) error {
	to, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	r, w := io.Pipe()
	exported := make(chan error)
	go func() {
		err := ExportStore(ctx, w, from)
		w.CloseWithError(err)
		exported <- err
	}()
	_, err = Import(ctx, to, Target{Whole: true}, "the copy", r)
	r.Close()
	if failed := <-exported; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
		err = failed
	}
	// Closing the only connection moves the write-ahead log into the file.
	err = errors.Join(err, to.Close())
	if err != nil {
		return err
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		return errors.New("the copy could not be finished; the disk may be full")
	}
	return nil
}

func syncFile(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// publish gives path the name dest, unless a file has taken that meanwhile.
func publish(path, dest string) error {
	if os.Link(path, dest) == nil {
		return nil
	}
	// Some file systems have no links.
	if _, err := os.Lstat(dest); err == nil {
		return fs.ErrExist
	}
	return os.Rename(path, dest)
}
