package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A compressed file may expand by maxExpansion, but always to minExpandedBytes
// and never past maxExpandedBytes.
const (
	maxExpansion     = 100
	minExpandedBytes = 32 << 20
	maxExpandedBytes = 1 << 30
	maxWindowBytes   = 128 << 20
)

func isZstd(data []byte) bool { return bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")) }

// expand gives the text of all of a zstd file's frames, and any other input as it is.
// A live file can end in half a frame: what came before it is given with a problem.
func expand(input []byte) ([]byte, []Problem, error) {
	if !isZstd(input) {
		return input, nil, nil
	}
	decoder, err := zstd.NewReader(bytes.NewReader(input), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	if err != nil {
		return nil, nil, err
	}
	defer decoder.Close()
	limit := min(max(maxExpansion*int64(len(input)), minExpandedBytes), maxExpandedBytes)
	frames := &untilFault{r: io.LimitReader(decoder, limit+1)}
	text, err := load(frames)
	switch {
	case err != nil:
		return nil, nil, err
	case int64(len(text)) > limit:
		return nil, nil, fmt.Errorf("%w: a compressed file of this size may expand to %d MiB; decompress it first", ErrLimit, limit>>20)
	case frames.fault == nil:
		return text, nil, nil
	case len(text) == 0:
		return nil, nil, fmt.Errorf("%w: zstd: %w", ErrBinary, frames.fault)
	}
	return text, []Problem{{1 + bytes.Count(text, newline), "the compressed data is cut off or damaged, and the rest is not read"}}, nil
}

// untilFault ends its input at the first error, and remembers it.
type untilFault struct {
	r     io.Reader
	fault error
}

func (u *untilFault) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		u.fault, err = err, io.EOF
	}
	return n, err
}
