package sqlite

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

const readOnlyName = "unelide-read-only"

// readOnlyFiles opens the write-ahead log for reading. SQLite always asks to
// write to it, and the driver gives up when that is denied.
type readOnlyFiles struct{ vfs.VFSFilename }

func init() { vfs.Register(readOnlyName, readOnlyFiles{vfs.Find("os").(vfs.VFSFilename)}) }

func (r readOnlyFiles) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, granted, err := r.VFSFilename.OpenFilename(name, flags)
	if err != nil && flags&vfs.OPEN_WAL != 0 {
		return r.VFSFilename.OpenFilename(name, flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE)|vfs.OPEN_READONLY)
	}
	return file, granted, err
}

// openReadOnly opens a store that this user cannot write to.
func openReadOnly(path string) (*sqlite3.Conn, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "vfs=" + readOnlyName}
	// A store in use has a write-ahead log, so this is a copy that nobody writes to.
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		uri.RawQuery += "&immutable=1"
	}
	return sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
}
