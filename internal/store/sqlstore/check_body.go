package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/text/terms"
)

// wanted holds for a row of bodies that belongs in the search index.
const wanted = `EXISTS (SELECT 1 FROM events e WHERE e.body = bodies.number AND e.searchable AND e.erased IS NULL)`

// soundBody gives one of owner's bodies. It fails with codec.ErrDamaged unless
// that is the text which was stored.
func (c *conn) soundBody(owner, number int64) (body *prepare.Body, err error) {
	err = c.Query(`SELECT packed, in_search, owner, size, hash FROM bodies WHERE number = ?`, []any{number}, func(r *Row) error {
		body = prepare.NewBody(c.readText(r))
		body.Indexed = r.Bool()
		switch {
		case r.Int64() != owner || number>>OwnerShift != owner:
			return fmt.Errorf("%w: it is another owner's", codec.ErrDamaged)
		case r.Int() != len(body.Text) || !bytes.Equal(r.Bytes(), body.Hash[:]):
			return fmt.Errorf("%w: it does not match its size and hash", codec.ErrDamaged)
		}
		return nil
	})
	if err == nil && body == nil {
		err = fmt.Errorf("%w: it is missing", codec.ErrDamaged)
	}
	return body, err
}

// body gives nil for a body that it has reported.
func (k *checker) body(owner, number int64, what string) (*prepare.Body, error) {
	if _, ok := k.bodies[number]; !ok {
		k.bodies[number] = false
	}
	body, err := k.soundBody(owner, number)
	if err != nil {
		return nil, k.survive(err, store.PartBody, what)
	}
	return body, nil
}

func (k *checker) unusedBodies() error {
	numbers, err := k.numbers(`SELECT number FROM bodies`)
	for _, number := range numbers {
		if _, ok := k.bodies[number]; !ok {
			if _, err := k.body(number>>OwnerShift, number, fmt.Sprint("body ", number)); err != nil {
				return err
			}
		}
	}
	return err
}

func (c *conn) sameTerms() (bool, error) {
	x, err := c.indexState()
	return !x.stale() && !x.newer(), err
}

// findable searches for a body by its longest term, which tends to be its rarest.
func (k *checker) findable(owner, number int64, body *prepare.Body) error {
	if !body.Indexed {
		k.report(store.PartSearch, "its text is not in the search index")
		return nil
	}
	if !k.probe || k.bodies[number] {
		return nil
	}
	var longest []byte
	for term := range bytes.SplitSeq(body.Terms(), []byte(" ")) {
		if len(term) > len(longest) {
			longest = term
		}
	}
	count := 1
	if len(longest) > 0 {
		m, err := k.Match(Filter{Owner: owner, Bodies: Span{number, number}})
		if err == nil {
			count, _, err = m.Sample(terms.Clause{Forms: []terms.Phrase{{string(longest)}}}, 1)
		}
		if err != nil {
			k.probe = false // One report says it for every body.
			return k.survive(err, store.PartSearch, "the search index")
		}
	}
	k.bodies[number] = count > 0
	if count == 0 {
		k.report(store.PartSearch, "a search does not find its text")
	}
	return nil
}

// index compares what the search index holds with what belongs there.
func (k *checker) index() error {
	var belong, extra []int64
	err := k.Query(`SELECT number, `+wanted+`, in_search FROM bodies ORDER BY number`, nil, func(r *Row) error {
		if body := r.Int64(); r.Bool() {
			belong = append(belong, body)
		} else if r.Bool() {
			extra = append(extra, body)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = k.EachIndexed(func(body int64) error {
		if _, ok := slices.BinarySearch(belong, body); !ok {
			extra = append(extra, body)
		}
		return nil
	})
	slices.Sort(extra)
	for _, body := range slices.Compact(extra) {
		k.report(store.PartSearch, "body %d is in the search index, and no searchable event has it", body)
	}
	return err
}

// A tool's name may count as recall in one version and not in another, so only
// events without a tool are held to this.
const searchable = `(role IS NOT NULL AND body IS NOT NULL)`

const recountSession = `UPDATE sessions SET
	events = (SELECT coalesce(sum(n.events), 0) FROM entries n WHERE n.session = ?1 AND n.role IS NOT NULL AND ?2),
	tool_calls = (SELECT count(*) FROM entries n CROSS JOIN events e WHERE n.session = ?1 AND n.role IS NOT NULL AND ?2
		AND e.number >= n.number AND e.number < n.number + n.events AND e.kind = 'call'),
	folds = (SELECT count(*) FROM records r WHERE r.session = ?1 AND r.kind = 'fold')
	WHERE number = ?1`

func (c *conn) recount() error {
	sessions, err := c.numbers(`SELECT number FROM sessions`)
	for i := 0; err == nil && i < len(sessions); i++ {
		var state codec.Extra
		state, err = c.state(sessions[i])
		if err == nil {
			err = c.Exec(recountSession, sessions[i], state.Erased == "")
		}
	}
	if err != nil {
		return err
	}
	owners, err := c.numbers(`SELECT number FROM owners`)
	for i := 0; err == nil && i < len(owners); i++ {
		err = c.recountBytes(owners[i])
	}
	return err
}

// Repair implements [store.Checker].
func (s *Store) Repair(ctx context.Context) error {
	err := s.write(ctx, func(c *conn) error {
		if err := c.recount(); err != nil {
			return err
		}
		for _, sql := range []string{
			`UPDATE events SET searchable = ` + searchable + ` WHERE tool IS NULL AND erased IS NULL AND searchable <> ` + searchable,
			`UPDATE bodies SET in_search = NOT in_search WHERE in_search <> ` + wanted,
		} {
			if err := c.Exec(sql); err != nil {
				return err
			}
		}
		numbers, err := c.numbers(`SELECT number FROM bodies WHERE in_search`)
		if err != nil {
			return err
		}
		// One damaged body must not keep the others from being found.
		for _, number := range numbers {
			_, err = c.soundBody(number>>OwnerShift, number)
			if errors.Is(err, codec.ErrDamaged) {
				err = c.Exec(`UPDATE bodies SET in_search = FALSE WHERE number = ?`, number)
			}
			if err != nil {
				return err
			}
		}
		return c.rebuildIndex(s.spareCores())
	})
	if err != nil {
		return err
	}
	return s.db.AfterErasure(ctx)
}
