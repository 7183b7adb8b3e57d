package sqlite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

// inBlocks gives all the blocks, unpacked.
func inBlocks(t *testing.T, s *Store) (all string) {
	t.Helper()
	must(t, s.db.Read(t.Context(), func(c sqlstore.Conn) error {
		return c.Query(`SELECT packed FROM blocks`, nil, func(r *sqlstore.Row) error {
			data, err := codec.Unpack(r.Bytes())
			all += string(data)
			return err
		})
	}))
	return all
}

func TestNoBlockKeepsWhatIsErased(t *testing.T) {
	s := open(t, tempPath(t))
	// The first is too short to leave its envelope, so two blocks hold it.
	entries := storetest.Chain("s", storetest.Messages(append([]string{"quokka", "a numbat is here as well"}, storetest.Many("wombat")...)...)...)
	_, err := s.Append(t.Context(), transcript.Session{ID: "s"}, entries)
	must(t, err)
	for i, word := range []string{"quokka", "numbat"} {
		before := strings.Count(inBlocks(t, s), word)
		_, err = s.PurgeEvent(t.Context(), "", entries[i].Events[0].Ref)
		must(t, err)
		if after := strings.Count(inBlocks(t, s), word); before != 2-i || after != 0 {
			t.Errorf("blocks held %s %d times, and %d after its purge; want %d and 0", word, before, after, 2-i)
		}
	}
	_, err = s.PurgeSession(t.Context(), "", "s")
	must(t, err)
	if left := inBlocks(t, s); left != "" {
		t.Errorf("got %q in blocks, want no blocks", left)
	}
}

func TestABlockLeavesOutWhatAnotherWriterStoredFirst(t *testing.T) {
	s := open(t, tempPath(t))
	db := &watched{Dialect: s.db, beforeWrite: func() { must(t, say(t, s, "s", "quokka")) }}
	slower, err := sqlstore.Open(t.Context(), db)
	must(t, err)
	defer slower.Close()
	entries := storetest.Chain("s", storetest.Messages(append([]string{"quokka"}, storetest.Many("wombat")...)...)...)
	_, err = slower.Append(t.Context(), transcript.Session{ID: "s"}, entries)
	must(t, err)
	if got := inBlocks(t, s); strings.Contains(got, "quokka") || !strings.Contains(got, "wombat") {
		t.Errorf("got %q in blocks, want all but the first text", got)
	}
	if got := damageOf(t, s); len(got) > 0 {
		t.Errorf("got damage %+v, want none", got)
	}
}

func TestCheckNamesDamageToBlocks(t *testing.T) {
	const texts, envelopes = 1<<sqlstore.OwnerShift + 1, 1<<sqlstore.OwnerShift + 2
	for name, test := range map[string]struct {
		sql     string
		part    store.Part
		problem string
	}{
		"lost texts":     {fmt.Sprint(`DELETE FROM blocks WHERE number = `, texts), store.PartBody, "is missing"},
		"lost envelopes": {fmt.Sprint(`DELETE FROM blocks WHERE number = `, envelopes), store.PartEnvelope, "is missing"},
		"cut frame":      {`UPDATE blocks SET packed = substr(packed, 1, length(packed) - 1)`, store.PartBlock, "cannot be read"},
		"short block":    {`UPDATE blocks SET packed = x'0061'`, store.PartBody, "ends after its block"},
		"count":          {`UPDATE blocks SET pieces = 1`, store.PartBlock, "counts 1 pieces"},
		"stray bytes":    {`UPDATE entries SET envelope = x'0000000000' WHERE number = 2`, store.PartBlock, "belong to no row"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, tempPath(t))
			must(t, say(t, s, "s", storetest.Many("private things")...))
			run(t, s, test.sql)
			named := func(d store.Damage) bool { return d.Part == test.part && strings.Contains(d.Problem, test.problem) }
			if got := damageOf(t, s); !slices.ContainsFunc(got, named) {
				t.Errorf("got %+v, want %s with %q", got, test.part, test.problem)
			}
			must(t, s.Repair(t.Context()))
		})
	}
}
