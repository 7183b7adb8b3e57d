package sqlstore

import (
	"bytes"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
)

// blocks looks for bytes that no row leads to, since no erasure would reach them.
func (k *checker) blocks() error {
	// A store has no blocks until a write has upgraded it.
	if format, err := k.format(); err != nil || format < formatWithBlocks {
		return err
	}
	used := pieces{}
	err := used.collect(k, `SELECT packed FROM bodies WHERE length(packed) <= ?1
		UNION ALL SELECT envelope FROM entries WHERE length(envelope) <= ?1`, codec.MaxPieceBytes)
	if err != nil {
		return err
	}
	return k.Query(`SELECT number, pieces FROM blocks ORDER BY number`, nil, func(r *Row) error {
		block, count := r.Int64(), r.Int()
		if count != len(used[block]) {
			k.report(store.PartBlock, "block %d counts %d pieces, and rows have %d", block, count, len(used[block]))
		}
		rest, err := k.without(block, used[block])
		if bytes.Count(rest, []byte{0}) != len(rest) {
			k.report(store.PartBlock, "block %d holds bytes that belong to no row", block)
		}
		return k.survive(err, store.PartBlock, fmt.Sprint("block ", block))
	})
}
