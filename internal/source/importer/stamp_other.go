//go:build !unix

package importer

import (
	"os"

	"github.com/unelide/unelide/internal/store"
)

// stampFile has no change time to give, so a unit never settles and is hashed
// at every import.
func stampFile(path string) (store.Stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return store.Stamp{}, err
	}
	return store.Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}
