// Package codec holds the byte encodings that every database shares.
// docs/format.md specifies them.
package codec

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrDamaged reports stored bytes that cannot be decoded.
var ErrDamaged = errors.New("stored data is damaged")

const (
	plain byte = iota
	compressed
	inBlock
)

const (
	// Below this, a frame saves little and takes as long as a much larger one.
	minCompressBytes = 512
	maxUnpackedBytes = 1 << 30
)

// The constructors fail only on invalid options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxUnpackedBytes))
		return d
	})
)

// Pack compresses data, if that makes it smaller.
func Pack(data []byte) []byte {
	if len(data) >= minCompressBytes {
		packed := append(make([]byte, 0, len(data)/2+minCompressBytes), compressed)
		packed = encoder().EncodeAll(data, packed)
		if len(packed) <= len(data) {
			return packed
		}
	}
	return append([]byte{plain}, data...)
}

// UnpackedSize gives the size of a piece, or of what was packed, from its header
// alone. It gives zero if that is damaged, which Unpack reports.
func UnpackedSize(packed []byte) uint64 {
	if piece, ok := DecodePiece(packed); ok {
		return uint64(piece.Size)
	}
	if len(packed) == 0 {
		return 0
	}
	if packed[0] == plain {
		return uint64(len(packed) - 1)
	}
	var header zstd.Header
	if header.Decode(packed[1:]) != nil {
		return 0
	}
	return header.FrameContentSize
}

// Unpack undoes Pack or PackBlock. The result may share memory with packed.
func Unpack(packed []byte) ([]byte, error) {
	if len(packed) > 0 && packed[0] == plain {
		return packed[1:], nil
	}
	return AppendUnpacked(nil, packed)
}

// AppendUnpacked is Unpack into memory of the caller's.
func AppendUnpacked(dst, packed []byte) ([]byte, error) {
	if len(packed) == 0 || packed[0] > compressed {
		return nil, fmt.Errorf("%w: unknown encoding", ErrDamaged)
	}
	if packed[0] == plain {
		return append(dst, packed[1:]...), nil
	}
	data, err := decoder().DecodeAll(packed[1:], dst)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return data, nil
}
