package importer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/store"
)

// settleTime covers the coarsest clock of a file system, FAT's two seconds. A
// file that changed more recently can change again and keep its times.
const settleTime = 2 * time.Second

// stamp describes files by one stat each, and reports whether any later write
// is sure to change that description. A file that has just gone adds nothing.
func stamp(files []string) (s store.Stamp, settled bool, err error) {
	now := time.Now()
	for _, file := range files {
		one, err := stampFile(file)
		if errors.Is(err, fs.ErrNotExist) && len(files) > 1 {
			continue
		}
		if err != nil {
			return s, false, err
		}
		s.Size, s.Inode = s.Size+one.Size, s.Inode+one.Inode
		s.Modified, s.Changed = max(s.Modified, one.Modified), max(s.Changed, one.Changed)
	}
	return s, s.Changed != 0 && now.Sub(time.Unix(0, s.Changed)) > settleTime, nil
}

func digest(files []string) ([]byte, error) {
	h := xxh3.New()
	for _, file := range files {
		f, err := os.Open(file)
		if errors.Is(err, fs.ErrNotExist) && len(files) > 1 {
			continue
		}
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(h, f)
		if err := errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
	}
	sum := h.Sum128().Bytes()
	return sum[:], nil
}
