package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const oldTerm = "zqoldtermzq"

// staleStore has n texts that say hello, and an old index that gives them all oldTerm.
func staleStore(t *testing.T, n int) (path string) {
	path = tempPath(t)
	s := staging(open(t, path), 0)
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint("hello ", i)
	}
	must(t, say(t, s, "s", texts...))
	// The first round leaves its terms in free pages.
	for _, words := range []int{40, 1} {
		must(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error {
			err := errors.Join(c.ClearIndex(), c.Exec("UPDATE meta SET value = 0 WHERE name = 'redactor'"))
			for i := range int64(n) {
				var terms []byte
				for word := range words {
					terms = fmt.Appendf(terms, "%dx%d%s ", i, word, oldTerm)
				}
				err = errors.Join(err, c.Index(1<<sqlstore.OwnerShift+1+i, terms))
			}
			return err
		}))
	}
	must(t, s.Close())
	return path
}

func reindexed(t *testing.T, s *Store) (last int64) {
	must(t, s.db.Read(t.Context(), func(c sqlstore.Conn) (err error) {
		last, err = sqlstore.Number(c, "SELECT value FROM meta WHERE name = 'reindexed'")
		return err
	}))
	return last
}

func TestRebuildLetsWritersInAndCarriesOnAfterAStop(t *testing.T) {
	const texts = 3000
	path := staleStore(t, texts)
	s, added := open(t, path), 0
	for ; reindexed(t, s) == 0; added++ {
		if added == 1000 {
			t.Fatal("no write came between two batches of the rebuild")
		}
		must(t, say(t, s, "s", fmt.Sprint("hello again ", added)))
	}
	must(t, s.Close())

	one, other := open(t, path), open(t, path)
	must(t, errors.Join(one.Reindex(t.Context(), func() {}), other.Reindex(t.Context(), func() {})))
	must(t, one.Reindex(t.Context(), func() { t.Error("the index was rebuilt twice") }))
	for _, number := range []int{0, texts / 2, texts - 1} {
		wantMatches(t, one, fmt.Sprintf(`"hello %d"`, number), 1)
	}
	wantMatches(t, one, "again", added)
	if bytes.Contains(append(contents(t, path), contents(t, path+"-wal")...), []byte(oldTerm)) {
		t.Error("an old term is still in the files")
	}
}

func TestOlderIndexAnswersUntilItIsRebuilt(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, say(t, s, "s", "Connections refused at the école"))
	must(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error {
		return errors.Join(c.ClearIndex(), c.Index(1<<sqlstore.OwnerShift+1, []byte("connections refused at the école ")),
			c.Exec("UPDATE meta SET value = 1 WHERE name = 'terms'"))
	}))
	for _, query := range []string{"connections", `"connections refused"`, "École"} {
		wantMatches(t, s, query, 1)
	}
	wantMatches(t, s, "connecting", 0)
	must(t, s.Reindex(t.Context(), func() {}))
	wantMatches(t, s, "connecting", 1)
}
