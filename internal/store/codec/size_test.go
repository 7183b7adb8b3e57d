package codec

import (
	"bytes"
	"testing"
)

func TestUnpackedSize(t *testing.T) {
	for _, size := range []int{0, 1, minCompressBytes - 1, minCompressBytes, 700, 70_000, 2 << 20} {
		if got := UnpackedSize(Pack(bytes.Repeat([]byte("a"), size))); got != uint64(size) {
			t.Errorf("UnpackedSize = %d, want %d", got, size)
		}
	}
	for _, damaged := range [][]byte{nil, {compressed}, {compressed, 1, 2, 3, 4, 5}} {
		if got := UnpackedSize(damaged); got != 0 {
			t.Errorf("UnpackedSize(%v) = %d, want 0", damaged, got)
		}
	}
}
