package sqlstore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
)

// A body or an envelope is either packed in its own row, or a piece of a block.
// Each piece belongs to one row. All other bytes of a block are zeros, so what
// is erased is in no block, and no piece ever moves.

// ownerSpan gives the numbers that an owner's bodies and blocks may have.
func ownerSpan(owner int64) Span { return Span{owner << OwnerShift, (owner+1)<<OwnerShift - 1} }

// blockWriter stores the blocks of the items that one write puts into rows. The
// caller holds the owner's lock, or that of the owner's log.
type blockWriter struct {
	*conn
	owner  int64
	last   int64 // the number that the first of blocks follows
	blocks []*prepare.Block
	kept   map[*prepare.Block][]*prepare.Item
	bytes  int // that the rows take
}

// column gives what the item's row holds. It is called once for each.
func (w *blockWriter) column(it *prepare.Item) (stored []byte, err error) {
	if it.Block == nil {
		w.bytes += len(it.Packed())
		return it.Packed(), nil
	}
	if w.kept == nil {
		span := ownerSpan(w.owner)
		w.last, err = w.number(`SELECT max(number) FROM blocks WHERE number BETWEEN ? AND ?`, span.First, span.Last)
		w.last, w.kept = max(w.last, span.First), map[*prepare.Block][]*prepare.Item{}
	}
	if w.kept[it.Block] == nil {
		w.blocks = append(w.blocks, it.Block)
	}
	w.kept[it.Block] = append(w.kept[it.Block], it)
	stored = codec.Piece{Block: w.last + 1 + int64(slices.Index(w.blocks, it.Block)), Start: it.Start, Size: len(it.Data)}.Encode()
	w.bytes += len(stored)
	return stored, err
}

// finish stores the blocks, and gives the bytes that they and the rows take.
func (w *blockWriter) finish() (int, error) {
	for i, block := range w.blocks {
		packed := block.Packed(w.kept[block])
		w.bytes += len(packed)
		err := w.Exec(`INSERT INTO blocks (number, owner, pieces, packed) VALUES (?, ?, ?, ?)`,
			w.last+1+int64(i), w.owner, len(w.kept[block]), packed)
		if err != nil {
			return 0, err
		}
	}
	return w.bytes, nil
}

// cachedBlocks is how many a transaction keeps unpacked. None outlasts it, so
// none outlasts an erasure.
const cachedBlocks = 16

type unpackedBlock struct {
	number int64
	data   []byte
}

// block gives a block's bytes, which last until the next call.
func (c *conn) block(number int64) (data []byte, err error) {
	i := slices.IndexFunc(c.recent, func(b unpackedBlock) bool { return b.number == number })
	found := i >= 0
	if !found && len(c.recent) == cachedBlocks {
		// A search reads hundreds, and new memory for each would cost more than unpacking it.
		i = cachedBlocks - 1
	}
	if i >= 0 {
		data = c.recent[i].data
		c.recent = slices.Delete(c.recent, i, i+1)
	}
	if !found {
		if data, err = c.readBlock(data[:0], number); err != nil {
			return nil, err
		}
	}
	c.recent = slices.Insert(c.recent, 0, unpackedBlock{number, data})
	return data, nil
}

// readBlock appends a block's bytes to dst.
func (c *conn) readBlock(dst []byte, number int64) ([]byte, error) {
	found := false
	err := c.Query(`SELECT packed FROM blocks WHERE number = ?`, []any{number}, func(r *Row) (err error) {
		found = true
		dst, err = codec.AppendUnpacked(dst, r.Bytes())
		return err
	})
	if err == nil && !found {
		err = fmt.Errorf("%w: block %d is missing", codec.ErrDamaged, number)
	}
	return dst, err
}

// unpack gives a body's or an envelope's bytes from what its row holds. They last
// until the next row or the next call.
func (c *conn) unpack(stored []byte) ([]byte, error) {
	piece, ok := codec.DecodePiece(stored)
	if !ok {
		return codec.Unpack(stored)
	}
	block, err := c.block(piece.Block)
	if err != nil {
		return nil, err
	}
	return piece.In(block)
}

// readText reads a column that holds a body's or a record's text, or null.
func (c *conn) readText(r *Row) string {
	stored := r.Bytes()
	if len(stored) == 0 {
		return ""
	}
	text, err := c.unpack(stored)
	if err != nil {
		r.err = err
	}
	return string(text)
}

// pieces is a set of them, by block.
type pieces map[int64]map[codec.Piece]bool

// add takes what a row holds, and passes over what is no piece.
func (p pieces) add(stored []byte) {
	piece, ok := codec.DecodePiece(stored)
	if !ok {
		return
	}
	if p[piece.Block] == nil {
		p[piece.Block] = map[codec.Piece]bool{}
	}
	p[piece.Block][piece] = true
}

// collect adds the first column of a query's rows.
func (p pieces) collect(q Querier, sql string, args ...any) error {
	return q.Query(sql, args, func(r *Row) error {
		p.add(r.Bytes())
		return nil
	})
}

// without gives a block with zeros in place of some of its pieces.
func (c *conn) without(block int64, some map[codec.Piece]bool) ([]byte, error) {
	data, err := c.readBlock(nil, block)
	if err != nil {
		return nil, err
	}
	for piece := range some {
		part, err := piece.In(data)
		if err != nil {
			return nil, err
		}
		clear(part)
	}
	return data, nil
}

// erasePieces takes from their blocks the pieces whose rows no longer hold them.
func (c *conn) erasePieces(gone pieces) error {
	c.recent = nil
	for _, block := range slices.Sorted(maps.Keys(gone)) {
		left, err := c.number(`SELECT pieces - ? FROM blocks WHERE number = ?`, len(gone[block]), block)
		if err != nil {
			return err
		}
		if left > 0 {
			err = c.rewriteBlock(block, left, gone[block])
		} else {
			err = c.Exec(`DELETE FROM blocks WHERE number = ?`, block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) rewriteBlock(block, left int64, gone map[codec.Piece]bool) error {
	data, err := c.without(block, gone)
	if err != nil {
		return err
	}
	return c.Exec(`UPDATE blocks SET pieces = ?, packed = ? WHERE number = ?`, left, codec.PackBlock(data), block)
}
