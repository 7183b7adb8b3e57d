package codec

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// MaxPieceBytes is the most that [Piece.Encode] gives.
const MaxPieceBytes = 1 + 3*binary.MaxVarintLen64

// Piece is a stretch of a block's unpacked bytes. A row holds one in place of
// packed bytes of its own.
type Piece struct {
	Block       int64
	Start, Size int
}

// Encode gives what the row holds.
func (p Piece) Encode() []byte {
	out := binary.AppendUvarint(append(make([]byte, 0, MaxPieceBytes), inBlock), uint64(p.Block))
	return binary.AppendUvarint(binary.AppendUvarint(out, uint64(p.Start)), uint64(p.Size))
}

// DecodePiece reports false for anything but a piece. That is left to [Unpack],
// which refuses a damaged one.
func DecodePiece(stored []byte) (Piece, bool) {
	if len(stored) == 0 || stored[0] != inBlock {
		return Piece{}, false
	}
	var numbers [3]uint64
	rest := stored[1:]
	for i := range numbers {
		n, size := binary.Uvarint(rest)
		if size <= 0 {
			return Piece{}, false
		}
		numbers[i], rest = n, rest[size:]
	}
	if len(rest) > 0 || max(numbers[1], numbers[2]) >= maxUnpackedBytes {
		return Piece{}, false
	}
	return Piece{int64(numbers[0]), int(numbers[1]), int(numbers[2])}, true
}

// In gives the piece's part of its unpacked block, without copying it.
func (p Piece) In(block []byte) ([]byte, error) {
	end := p.Start + p.Size
	if end > len(block) {
		return nil, fmt.Errorf("%w: a piece ends after its block", ErrDamaged)
	}
	return block[p.Start:end:end], nil
}

// The constructor fails only on invalid options.
var blockEncoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedDefault), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	return e
})

// PackBlock is [Pack] for many texts in a row, which repay a closer search for
// repeats. It always makes a frame, so that a checksum covers them.
func PackBlock(data []byte) []byte {
	return blockEncoder().EncodeAll(data, append(make([]byte, 0, len(data)/3+minCompressBytes), compressed))
}
