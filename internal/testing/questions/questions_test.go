package questions

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
	"os/exec"
)

var (
	storePath = flag.String("store", "", "a store that holds the long sessions already")
	half      = flag.String("half", "held-out", "the questions to ask: tuning or held-out")
)

const top = 5

type question struct {
	text, session string
	answer        string // the text of the event that it is about
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// longStore imports the 80 long sessions, which lie beside the corpus.
func longStore(t *testing.T) store.Store {
	path := *storePath
	if path == "" {
		files, _ := filepath.Glob(filepath.Join(testenv.Corpus(t), "..", "long", "*", "*", "*.zst"))
		if len(files) == 0 {
			testenv.Missing(t, "the folder long beside the corpus")
		}
		folder := t.TempDir()
		decoder, err := zstd.NewReader(nil)
		must(t, err)
		defer decoder.Close()
		for _, file := range files {
			packed, err := os.ReadFile(file)
			must(t, err)
			plain, err := decoder.DecodeAll(packed, nil)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(folder, strings.TrimSuffix(filepath.Base(file), ".zst")), plain, 0o600))
		}
		path = filepath.Join(t.TempDir(), "store.db")
		if out, err := exec.Command(testenv.Binary(t), "import", folder, "--store", path).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	db, err := sqlite.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Reindex(t.Context(), func() {}))
	return db
}

func load(t *testing.T, db store.Store) (list []question) {
	data, err := os.ReadFile("testdata/questions.tsv")
	must(t, err)
	for line := range strings.Lines(string(data)) {
		const halfColumn, refColumn, textColumn = 0, 3, 4
		if row := strings.Split(strings.TrimSpace(line), "\t"); row[halfColumn] == *half {
			found, err := db.Event(t.Context(), store.Scope{All: true}, transcript.Ref(row[refColumn]))
			must(t, err)
			list = append(list, question{row[textColumn], found.Session, found.Text})
		}
	}
	return list
}

// A ranking gives the best five texts, in one session or for "" in all.
type ranking func(query, session string) []store.Found

// score counts the questions that were answered first, and in the top five.
type score struct{ first, top int }

func (s *score) add(place int) {
	if place == 0 {
		s.first++
	}
	if place >= 0 {
		s.top++
	}
}

func measure(t *testing.T, name string, questions []question, search ranking) (session, event score) {
	for _, q := range questions {
		session.add(slices.IndexFunc(search(q.text, ""), func(f store.Found) bool { return f.Session == q.session }))
		event.add(slices.IndexFunc(search(q.text, q.session), func(f store.Found) bool { return f.Text == q.answer }))
	}
	t.Logf("%s, of %d: session first %d, in the top five %d; event first %d, in the top five %d",
		name, len(questions), session.first, session.top, event.first, event.top)
	return session, event
}

func ours(t *testing.T, db store.Store) ranking {
	return func(query, session string) []store.Found {
		matches, err := db.Search(t.Context(), store.Scope{All: session == "", Sessions: []string{session}}, store.Query{Text: query, Limit: top})
		must(t, err)
		return matches.Found
	}
}

func TestSearchAnswersQuestions(t *testing.T) {
	db := longStore(t)
	questions := load(t, db)
	session, event := measure(t, "search", questions, ours(t, db))
	plainSession, plainEvent := measure(t, "plain BM25", questions, bm25(t, db))
	if n := len(questions); 100*session.top < 95*n || 100*session.first < 85*n {
		t.Errorf("the session was found %+v times of %d, want 85%% first and 95%% in the top five", session, n)
	}
	if session.first <= plainSession.first || event.first <= plainEvent.first || event.top < plainEvent.top {
		t.Error("search does not beat plain BM25")
	}
}
