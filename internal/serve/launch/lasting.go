package launch

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// keepLasting is as long as Claude Code keeps a session that could be resumed.
const keepLasting = 30 * 24 * time.Hour

func (h host) WriteLasting(name string, data, after []byte) (string, error) {
	if h.config.Lasting == "" {
		return h.WriteFile(name, data)
	}
	// The run's id is a secret, and this path goes on a command line.
	path := filepath.Join(h.config.Lasting, filepath.Base(h.scratch), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	h.lasting[path] = after
	return path, os.WriteFile(path, data, 0o600)
}

// settleLasting takes the proxy's address out of the run's lasting files, and removes those of old runs.
func (s *Server) settleLasting() (err error) {
	for path, after := range s.lasting {
		err = errors.Join(err, os.WriteFile(path, after, 0o600))
	}
	runs, _ := os.ReadDir(s.config.Lasting) // there may be none
	for _, run := range runs {
		if info, gone := run.Info(); gone == nil && time.Since(info.ModTime()) > keepLasting {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.config.Lasting, run.Name())))
		}
	}
	return err
}
