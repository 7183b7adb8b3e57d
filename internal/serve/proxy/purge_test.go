package proxy_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

const privateName = "zqxjkvault"

// privateResult has a name that an index keeps.
var privateResult = "the key is in /srv/" + privateName + "/key.pem\n" + strings.Repeat("and there it stays\n", 20)

// elsewhere opens the rig's store as another process would.
func (r *rig) elsewhere() store.Store {
	r.engine.Flush()
	db := orFail(sqlite.Open(r.t.Context(), filepath.Join(r.dir, "store.db")))(r.t)
	r.t.Cleanup(func() { db.Close() })
	return db
}

func (r *rig) purge() {
	db := r.elsewhere()
	found := orFail(db.Search(r.t.Context(), store.Scope{All: true}, store.Query{Text: privateName}))(r.t).Found
	orFail(db.PurgeEvent(r.t.Context(), "", found[0].Ref))(r.t)
}

// onDisk gives the store's files, and all that is packed in them.
func (r *rig) onDisk() string {
	r.engine.Flush()
	var all bytes.Buffer
	for _, name := range orFail(filepath.Glob(filepath.Join(r.dir, "store.db*")))(r.t) {
		all.Write(orFail(os.ReadFile(name))(r.t))
	}
	db := orFail(sqlite3.OpenFlags(filepath.Join(r.dir, "store.db"), sqlite3.OPEN_READONLY))(r.t)
	defer db.Close()
	rows, _, err := db.Prepare(`SELECT packed FROM bodies UNION ALL SELECT envelope FROM entries
		UNION ALL SELECT packed FROM records UNION ALL SELECT packed FROM blocks`)
	defer orFail(rows, err)(r.t).Close()
	for rows.Step() {
		if _, inBlock := codec.DecodePiece(rows.ColumnRawBlob(0)); !inBlock {
			all.Write(orFail(codec.Unpack(rows.ColumnRawBlob(0)))(r.t))
		}
	}
	return orFail(all.String(), rows.Err())(r.t)
}

func (r *rig) window() int {
	return orFail(strconv.Atoi(regexp.MustCompile(`This is context window (\d+)`).FindStringSubmatch(r.last().Request.Text())[1]))(r.t)
}

func TestAPurgedResultLeavesTheViewAndTheFiles(t *testing.T) {
	for _, name := range []string{"in view", "folded", "recalled"} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, r *rig) {
				a := r.agent("s")
				a.ask()
				a.answer(privateResult)
				if a.work(2); name == "recalled" {
					r.will(calls("", searchCall(privateName)), readsTheHit)
				}
				window := 0
				if name != "in view" {
					a.work(enoughToFold).try()
					window = r.window()
				}
				r.wantIn("the store", r.onDisk(), privateName)
				r.purge()
				r.wantNotIn("the store", r.onDisk(), privateName[2:])

				a.work(1)
				first := r.last().Request
				if window == 0 {
					r.wantIn("the view", first.Text(), transcript.PurgedText)
				} else if r.wantIn("the view", first.Text(), "cause: purge"); r.window() != window+1 {
					t.Errorf("got window %d, want %d", r.window(), window+1)
				}
				r.restart()
				if a.work(1); !extends(r.last().Request, first) {
					t.Errorf("the next request has %+v, want it to extend %+v", r.last().Request.Messages, first.Messages)
				}
				r.wantNotIn("the requests", string(first.Body)+string(r.last().Request.Body), privateName)
				r.wantNotIn("the store", r.onDisk(), privateName[2:])
				r.wantClean()
			})
		})
	}
}

// places says where SQLite holds a term.
func (r *rig) places(term string) (staged, indexed bool) {
	db := orFail(sqlite3.OpenFlags(filepath.Join(r.dir, "store.db"), sqlite3.OPEN_READONLY))(r.t)
	defer db.Close()
	if err := fts5.Register(db); err != nil {
		r.t.Fatal(err)
	}
	row, _, err := db.Prepare(fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM staged WHERE instr(terms, CAST('%s' AS BLOB))), EXISTS (SELECT 1 FROM search('%[1]s'))`, term))
	defer orFail(row, err)(r.t).Close()
	if !row.Step() {
		r.t.Fatal(row.Err())
	}
	return row.ColumnBool(0), row.ColumnBool(1)
}

func TestPurgedTermsLeaveTheFilesWhereverTheyWere(t *testing.T) {
	// Terms are in lower case, so only the index has the name in that form.
	private := strings.ToUpper(privateResult)
	overflow := strings.Repeat("more than can be staged ", 6_000)
	for _, c := range []struct {
		name    string
		appends []string
		staged  bool
	}{
		{"staged", []string{"before", private, "after"}, true},
		{"staged beside an index", []string{overflow, private, "after"}, true},
		{"staged over several pages", []string{overflow[:40_000] + private + overflow[:40_000], "after"}, true},
		{"indexed at once", []string{"before", private + overflow, "after"}, false},
		{"moved", []string{"before", private, overflow, "after"}, false},
		{"moved from several pages", []string{overflow[:40_000] + private + overflow[:40_000], overflow, overflow + "again"}, false},
	} {
		for _, whole := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,session=%t", c.name, whole), func(t *testing.T) {
				r := newRig(t, "chat", false)
				db := r.elsewhere()
				for i, text := range c.appends {
					session := strconv.Itoa(i)
					if strings.Contains(text, private) {
						session = "private"
					}
					orFail(db.Append(t.Context(), transcript.Session{ID: session}, storetest.Chain(session, storetest.Messages(text)...)))(t)
				}
				if staged, indexed := r.places(privateName); staged != c.staged || indexed == c.staged {
					t.Fatalf("got staged %t and indexed %t, want %t and %t", staged, indexed, c.staged, !c.staged)
				}
				// FTS5 leaves out the letters that a term shares with the one before.
				term := privateName[2:]
				r.wantIn("the store", r.onDisk(), term)
				if whole {
					orFail(db.PurgeSession(t.Context(), "", "private"))(t)
				} else {
					r.purge()
				}
				r.wantNotIn("the store", r.onDisk(), term, strings.ToUpper(term))
				if damage := orFail(db.Check(t.Context()))(t).Damage; len(damage) > 0 {
					t.Errorf("got damage %v, want none", damage)
				}
			})
		}
	}
}

func TestPurgedTextStaysOutOfARequestThatIsNotStored(t *testing.T) {
	for name, send := range map[string]func(*agent){
		"counted": func(a *agent) { a.send(a.path()+"/count_tokens", a.body()) },
		"disk full": func(a *agent) {
			a.full.Store(true)
			defer a.full.Store(false)
			a.try()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "anthropic", false)
			a := r.agent("s")
			a.ask()
			a.answer(privateResult)
			a.work(2).purge()
			a.say("Carry on.")
			for _, exchange := range r.during(func() { send(a); a.work(1) }) {
				r.wantIn("the request", string(exchange.Request.Body), transcript.PurgedText)
				r.wantNotIn("the request", string(exchange.Request.Body), privateName)
			}
			r.wantIn("the store", r.stored(), a.fact(1), "Carry on.")
		})
	}
}

func TestAnyKindOfEventCanBePurged(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.agent("s")
		r.will(calls("On it.", shellCall))
		a.work(3)
		for _, word := range []string{`"let me see"`, "make", `"on it"`, "vendor", `"let me see"`} {
			// A short text goes one event at a time.
			db := r.elsewhere()
			for {
				found := orFail(db.Search(r.t.Context(), store.Scope{All: true}, store.Query{Text: word}))(r.t).Found
				if len(found) == 0 {
					break
				}
				orFail(db.PurgeEvent(r.t.Context(), "", found[0].Ref))(r.t)
			}
			r.will(says("Done."))
			a.try()
		}
		r.wantNotIn("the request", string(r.last().Request.Body), "Let me see", "make", "On it", "vendor")
		r.wantClean()
	})
}

func TestAPurgedSessionPassesThroughUnstored(t *testing.T) {
	r := newRig(t, "chat", false)
	a := r.agent("s").say(privateResult).work(enoughToFold)
	db := r.elsewhere()
	orFail(db.PurgeSession(t.Context(), "", "s"))(t)
	if a.work(2).try(); string(r.last().Request.Body) != a.body() {
		t.Errorf("the provider got %s, want the client's own request", r.last().Request.Body)
	}
	r.wantNotIn("the store", r.onDisk(), privateName[2:], "walrus", "careful engineer", "gpt-5.5")
	if got := r.log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "erased") {
		t.Errorf("got the log %q, want one warning", got)
	}
	if _, err := db.Changes(t.Context(), "", "s", store.Cursor{}); !errors.Is(err, transcript.ErrPurged) {
		t.Errorf("got %v, want %v", err, transcript.ErrPurged)
	}
}

func TestAnExpiredSessionShutsOutNoneThatOpensAlike(t *testing.T) {
	r := newRig(t, "chat", false)
	r.agent("").work(1)
	erased := orFail(r.elsewhere().Collect(t.Context(), store.Retention{Now: time.Now().Add(time.Hour), Idle: time.Minute}))(t)
	if len(erased.Sessions) != 1 {
		t.Fatalf("got the expired sessions %v, want one", erased.Sessions)
	}
	r.agent("").work(enoughToFold)
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
	r.wantClean()
}
