package prepare

import "github.com/unelide/unelide/internal/store/codec"

// Texts that arrive together repeat each other, and so do envelopes, so they are
// compressed together in blocks.
const (
	// Fewer are packed one by one, so that a request's append writes no more rows.
	leastInBlocks = 16
	// To read one text is to unpack its block, so those are small. Envelopes are
	// read in the order of their session.
	textBlockBytes     = 64 << 10
	envelopeBlockBytes = 1 << 20
	// A session's title is looked for in its bookkeeping of up to this size, which
	// therefore has blocks of its own.
	shortBytes = 512
)

// Item is the bytes of a body or an envelope, on their way into a row or a block.
type Item struct {
	Data  []byte
	Block *Block // nil if the item is packed alone
	Start int    // in the block

	packed []byte
}

// Packed gives the item packed alone.
func (it *Item) Packed() []byte {
	if it.packed == nil {
		it.packed = codec.Pack(it.Data)
	}
	return it.packed
}

// Block is items that are packed together.
type Block struct {
	items  []*Item
	size   int
	packed []byte // with all the items
}

// Packed gives the block with zeros in place of any item that is not among kept.
// Another writer may have stored that one first, and a copy that no row leads to
// would outlast a purge.
func (b *Block) Packed(kept []*Item) []byte {
	if b.packed != nil && len(kept) == len(b.items) {
		return b.packed
	}
	data := make([]byte, b.size)
	for _, it := range kept {
		copy(data[it.Start:], it.Data)
	}
	return codec.PackBlock(data)
}

// packing is compression that is still to do.
type packing struct {
	alone  []*Item
	blocks []*Block
	size   int
}

// add puts neighbouring items into blocks of up to blockBytes.
func (p *packing) add(items []*Item, blockBytes int) {
	var open *Block
	for _, it := range items {
		p.size += len(it.Data)
		if len(items) < leastInBlocks || len(it.Data) > blockBytes {
			p.alone = append(p.alone, it)
			continue
		}
		if open == nil || open.size+len(it.Data) > blockBytes {
			open = &Block{}
			p.blocks = append(p.blocks, open)
		}
		it.Block, it.Start = open, open.size
		open.items, open.size = append(open.items, it), open.size+len(it.Data)
	}
}

func (p *packing) run(cores int) {
	parallel(cores, len(p.blocks)+len(p.alone), p.size, func(i int) {
		if i >= len(p.blocks) {
			p.alone[i-len(p.blocks)].Packed()
			return
		}
		b := p.blocks[i]
		b.packed = b.Packed(b.items)
	})
}
