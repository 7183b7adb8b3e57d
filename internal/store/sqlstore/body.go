package sqlstore

import (
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/store/prepare"
)

// OwnerShift gives each owner one range of body numbers, and so of the index.
const OwnerShift = 40

// bodyRange gives the numbers of an owner's first and latest body.
func (c *conn) bodyRange(owner int64) (first, last int64, err error) {
	span := ownerSpan(owner)
	last, err = c.number(`SELECT max(number) FROM bodies WHERE number BETWEEN ? AND ?`, span.First, span.Last)
	return span.First + 1, max(span.First, last), err
}

// findBodies notes in each body what the store has of it, and numbers those that it has.
func (c *conn) findBodies(owner int64, bodies []*prepare.Body) (map[*prepare.Body]int64, error) {
	numbers := make(map[*prepare.Body]int64, len(bodies))
	return numbers, c.QueryEach(`SELECT number, in_search FROM bodies WHERE owner = ? AND hash = ?`, len(bodies), func(i int) []any {
		bodies[i].Stored, bodies[i].Indexed = false, false
		return []any{owner, bodies[i].Hash[:]}
	}, func(i int, r *Row) error {
		numbers[bodies[i]], bodies[i].Stored, bodies[i].Indexed = r.Int64(), true, r.Bool()
		return nil
	})
}

// putBodies stores and indexes what is missing of bodies, and numbers them all.
// No two have the same text. The caller holds the owner's lock, or that of the
// owner's log.
func (c *conn) putBodies(owner int64, bodies []*prepare.Body) (map[*prepare.Body]int64, error) {
	_, last, err := c.bodyRange(owner)
	if err != nil {
		return nil, err
	}
	numbers, err := c.findBodies(owner, bodies)
	if err != nil {
		return nil, err
	}
	var unindexed []*prepare.Body
	blocks := blockWriter{conn: c, owner: owner}
	for _, body := range bodies {
		number := numbers[body]
		needsIndex := body.Searchable && !body.Indexed
		if number == 0 {
			last++
			number, err = last, c.putBody(last, body, &blocks)
		} else if needsIndex {
			err = c.Exec(`UPDATE bodies SET in_search = TRUE WHERE number = ?`, number)
		}
		if err != nil {
			return nil, err
		}
		numbers[body] = number
		if needsIndex {
			unindexed = append(unindexed, body)
		}
	}
	size, err := blocks.finish()
	if err != nil {
		return nil, err
	}
	if err := c.addBytes(owner, size); err != nil || len(unindexed) == 0 {
		return numbers, err
	}
	if err := c.admitOlderTerms(); err != nil {
		return nil, err
	}
	// FTS5 starts a new segment whenever the numbers go down.
	slices.SortFunc(unindexed, func(a, b *prepare.Body) int { return cmp.Compare(numbers[a], numbers[b]) })
	for _, body := range unindexed {
		if err := c.Index(numbers[body], body.Terms()); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

func (c *conn) putBody(number int64, body *prepare.Body, blocks *blockWriter) error {
	stored, err := blocks.column(body.Item())
	if err != nil {
		return err
	}
	return c.Exec(`INSERT INTO bodies (number, owner, hash, size, in_search, packed) VALUES (?, ?, ?, ?, ?, ?)`,
		number, blocks.owner, body.Hash[:], len(body.Text), body.Searchable, stored)
}

// findOrPutBodies is putBodies for texts that the owner nearly always has. It
// locks the owner's log only if one is new.
func (c *conn) findOrPutBodies(owner int64, bodies ...*prepare.Body) (map[*prepare.Body]int64, error) {
	numbers, err := c.findBodies(owner, bodies)
	if err != nil || len(numbers) == len(bodies) {
		return numbers, err
	}
	if err := c.LockLog(owner); err != nil {
		return nil, err
	}
	// One at a time, since two may have the same text.
	for _, body := range bodies {
		put, err := c.putBodies(owner, []*prepare.Body{body})
		if err != nil {
			return nil, err
		}
		numbers[body] = put[body]
	}
	return numbers, nil
}

// bodyText gives "" for number 0.
func (c *conn) bodyText(number int64) (text string, err error) {
	err = c.Query(`SELECT packed FROM bodies WHERE number = ?`, []any{number}, func(r *Row) error {
		text = c.readText(r)
		return nil
	})
	return text, err
}
