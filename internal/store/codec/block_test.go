package codec

import (
	"bytes"
	"errors"
	"testing"
)

func FuzzPiece(f *testing.F) {
	f.Add(Piece{Block: 1<<40 + 1, Start: 2, Size: 3}.Encode(), []byte("a block"))
	f.Add(Piece{Block: 1, Start: 5, Size: 300}.Encode(), []byte("too short"))
	f.Add([]byte{inBlock, 1, 2}, []byte{})
	f.Add(Pack([]byte("alone")), []byte{})
	f.Fuzz(func(t *testing.T, stored, block []byte) {
		if got, err := Unpack(PackBlock(block)); err != nil || !bytes.Equal(got, block) {
			t.Fatalf("got the block %q and error %v, want %q", got, err, block)
		}
		piece, ok := DecodePiece(stored)
		if _, err := Unpack(stored); err == nil && bytes.HasPrefix(stored, []byte{inBlock}) {
			t.Fatalf("%v was unpacked without its block", stored)
		}
		if !ok {
			return
		}
		if again, ok := DecodePiece(piece.Encode()); !ok || again != piece || len(stored) > MaxPieceBytes {
			t.Fatalf("%v gave %+v, and that gave %+v", stored, piece, again)
		}
		got, err := piece.In(block)
		if fits := piece.Start+piece.Size <= len(block); fits && uint64(len(got)) != UnpackedSize(stored) || fits == errors.Is(err, ErrDamaged) {
			t.Errorf("got %d bytes and error %v for %+v of %d", len(got), err, piece, len(block))
		}
	})
}
