package launch

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/unelide/unelide/internal/text/textutil"
)

// host is the [clients.Host] of one run.
type host struct{ *Server }

func (host) Getenv(name string) string { return os.Getenv(name) }

func (host) Stat(path string) error {
	_, err := os.Stat(path)
	return err
}

func (host) ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		return nil, nil
	}
	return textutil.Decode(data), err
}

func (h host) WriteFile(name string, data []byte) (string, error) {
	path := filepath.Join(h.scratch, name)
	return path, os.WriteFile(path, data, 0o600)
}

func (h host) ToolsURL() string { return h.mount("mcp", h.config.Tools) }

func (h host) GuardedToolsURL() (url, token string) {
	token = rand.Text()
	return h.mount("mcp", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !sameSecret(r.Header.Get("Authorization"), "Bearer "+token) {
			http.NotFound(w, r)
			return
		}
		h.config.Tools.ServeHTTP(w, r)
	})), token
}

func (h host) Serve(name string, answer func([]byte) (string, error)) string {
	return h.mount(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(io.LimitReader(r.Body, 1<<16)) // answer refuses a request that is cut short
		text, err := answer(request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, text)
	}))
}
