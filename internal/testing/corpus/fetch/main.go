// Command fetch downloads the public transcripts that the slow tests and the
// published figures read.
//
//	go run ./internal/testing/corpus/fetch ../shared
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/unelide/unelide/internal/testing/corpus"
)

const github = "https://raw.githubusercontent.com"

var client = &http.Client{Timeout: 5 * time.Minute}

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/testing/corpus/fetch FOLDER")
		os.Exit(2)
	}
	files := slices.Concat(corpus.Files(corpus.Mixed), corpus.Files(corpus.Long))
	if err := fetchAll(github, os.Args[1], files, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// fetchAll brings the files that dir lacks. It goes on past a failure, since a
// repository may have been removed and the others are still of use.
func fetchAll(host, dir string, files []corpus.File, progress io.Writer) error {
	var failures []error
	for _, file := range files {
		target := filepath.Join(dir, file.Set, file.Name)
		if _, err := os.Stat(target); err == nil {
			continue
		}
		if err := fetch(host, file, target); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", target, err))
			continue
		}
		fmt.Fprintln(progress, target)
	}
	return errors.Join(failures...)
}

func fetch(host string, file corpus.File, target string) error {
	address, err := url.JoinPath(host, file.Repository, file.Commit, file.Path)
	if err != nil {
		return err
	}
	data, err := download(address)
	if err != nil {
		return err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != file.SHA256 {
		return fmt.Errorf("%s has the SHA-256 %s, and should have %s", address, sum, file.SHA256)
	}
	if file.Set == corpus.Long {
		data = zstd.EncodeTo(nil, data)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	// A run that is interrupted must not leave half a file for the next to trust.
	if err := os.WriteFile(target+".part", data, 0o644); err != nil {
		return err
	}
	return os.Rename(target+".part", target)
}

func download(address string) ([]byte, error) {
	resp, err := client.Get(address)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, resp.Status)
	}
	return io.ReadAll(resp.Body)
}
