package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store/postgres"
	"github.com/unelide/unelide/internal/text/redact"
)

// Store is the store's size and health.
type Store struct {
	Location string `json:"location"`
	State    State  `json:"state"`
	Bytes    int64  `json:"bytes"`
	Sessions int    `json:"sessions"`
	Events   int    `json:"events"`
	Pending  int    `json:"pending_transcripts"` // new or changed since they were imported
}

// State is a store's health.
type State string

// The states.
const (
	Readable   State = "ok" // it opens and lists its sessions
	Missing    State = "missing"
	Unreadable State = "unreadable"
)

// openStore sets x.engine and x.sessions, if there is a store and it works.
func (x *exam) openStore(ctx context.Context) {
	s := &x.report.Setup.Store
	location, err := engine.Locate(x.Config.Store)
	if err != nil {
		s.Location = "(no usable location)"
		x.storeFailed(err)
		return
	}
	s.Location, s.State = showLocation(location), Missing
	size, mode, err := inspectStore(ctx, location)
	if err == nil && size == 0 {
		return // opening it would create it
	}
	s.Bytes = size
	if err == nil {
		x.engine, err = engine.Open(ctx, location)
	}
	if err == nil {
		x.sessions, err = x.engine.Store().Sessions(ctx, x.Owner)
	}
	if err != nil {
		if x.engine != nil {
			x.engine.Close()
		}
		x.engine, x.sessions = nil, nil
		x.storeFailed(errors.New(strings.ReplaceAll(err.Error(), location, s.Location)))
		return
	}
	s.State, s.Sessions = Readable, len(x.sessions)
	for _, session := range x.sessions {
		s.Events += session.Events
	}
	if mode&0o077 != 0 && runtime.GOOS != "windows" {
		x.find(Finding{Warning, "store-permissions",
			fmt.Sprintf("The store has mode %04o, which lets others in, and it holds whole conversations with their secrets.", mode),
			"Run `chmod 600` on " + s.Location + "."})
	}
}

// inspectStore gives a size of 0 if there is no store yet, and a mode only for a file.
func inspectStore(ctx context.Context, location string) (size int64, mode fs.FileMode, err error) {
	if postgres.IsURL(location) {
		size, err = postgres.Size(ctx, location)
		return size, 0, err
	}
	info, err := os.Stat(location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, 0, nil
	case err != nil:
		return 0, 0, err
	case !info.Mode().IsRegular():
		return 0, 0, errors.New("it is not a file")
	}
	size = info.Size()
	if wal, err := os.Stat(location + "-wal"); err == nil && size > 0 {
		size += wal.Size()
	}
	return size, info.Mode().Perm(), nil
}

func (x *exam) storeFailed(err error) {
	if x.report.Setup.Store.State == Unreadable {
		return
	}
	x.report.Setup.Store.State = Unreadable
	x.find(Finding{Problem, "unreadable-store", "The store cannot be read: " + err.Error() + ".",
		"Check `--store`. If a newer Unelide wrote it, upgrade. " +
			"If it is damaged, `unelide check` says where: restore a backup, or move it aside and run `unelide import`."})
}

// showLocation gives a store's path, or its URL without credentials.
func showLocation(location string) string {
	if strings.Contains(location, "://") {
		return origin(location)
	}
	return redact.Text(location)
}
