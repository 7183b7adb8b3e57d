//go:build unix

package importer

import (
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/unelide/unelide/internal/store"
)

func stampFile(path string) (store.Stamp, error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return store.Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return store.Stamp{Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: int64(st.Ino)}, nil
}
