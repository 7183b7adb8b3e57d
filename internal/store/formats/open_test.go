package formats

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

func TestEveryFormatOpensWhole(t *testing.T) {
	binary := testenv.Binary(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // no settings file
	for format := 1; format <= sqlstore.Format; format++ {
		f := loadFixture(t, format)
		for _, d := range databases {
			t.Run(fmt.Sprintf("%d/%s/store", format, d.name), func(t *testing.T) {
				program{f, binary, d.copyOf(t, f)}.isWhole(t)
			})
			t.Run(fmt.Sprintf("%d/%s/export", format, d.name), func(t *testing.T) {
				p := program{f, binary, d.empty(t)}
				p.run(t, f.file(t, "export.jsonl"), "import", "-")
				p.isWhole(t)
			})
		}
	}
}

// isWhole reads the store, and then writes to it.
func (p program) isWhole(t *testing.T) {
	p.run(t, nil, "check")
	t.Run("events", p.eventsReadBack)
	t.Run("rows", func(t *testing.T) { p.exportHasEveryRow(t, "export.jsonl") })
	t.Run("search", p.searchFindsBothParts)
	t.Run("views", p.viewsExtend)
	t.Run("tokens", p.onlyTheLiveTokenWorks)
	t.Run("tombstones", p.erasedTextStaysAway)
	p.run(t, nil, "check")
}

func (p program) eventsReadBack(t *testing.T) {
	e, err := engine.OpenExisting(t.Context(), p.store)
	must(t, err)
	defer e.Close()
	var owner, session string
	seen := map[error]int{}
	for _, line := range lines(p.file(t, "export.jsonl")) {
		if line.Get("owner").Exists() {
			owner = line.Get("owner.name").Str
		}
		if line.Get("session").Exists() {
			session = line.Get("session.id").Str
		}
		for _, event := range line.Get("entry.events").Array() {
			var want error
			if session == p.Expired.Session {
				want = transcript.ErrExpired
			} else if event.Get("erased").Bool() {
				want = transcript.ErrPurged
			}
			seen[want]++
			ref, text := transcript.Ref(event.Get("ref").Str), event.Get("text").Str
			got, err := e.Store().Event(t.Context(), store.Scope{Owner: owner, All: true}, ref)
			if !errors.Is(err, want) || got.Text != text {
				t.Errorf("%s in %s: got %.200q and %v, want %.200q and %v", ref, session, got.Text, err, text, want)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("read %v, want live, purged and expired events", seen)
	}
}

// exportHasEveryRow lets a later version add fields and lines, and reorder them.
func (p program) exportHasEveryRow(t *testing.T, oldExport string) {
	got := lines(p.export(t))
	for n, want := range lines(p.file(t, oldExport)) {
		if want.Get("unelide_export").Exists() {
			want = want.Get("{store}") // its version may rise
		}
		if want.Get("end").Exists() {
			continue
		}
		i := slices.IndexFunc(got, func(line gjson.Result) bool {
			return covers(line, want) && line.Get("raw").Raw == want.Get("raw").Raw
		})
		if i < 0 {
			t.Fatalf("a new export lacks line %d of the old one: %.500s", n+1, want.Raw)
		}
		got = slices.Delete(got, i, i+1)
	}
}

func lines(export []byte) (list []gjson.Result) {
	for line := range bytes.Lines(export) {
		list = append(list, gjson.ParseBytes(line))
	}
	return list
}

// covers reports whether got is want, apart from added fields.
func covers(got, want gjson.Result) bool {
	switch {
	case want.IsArray():
		return got.IsArray() && slices.EqualFunc(got.Array(), want.Array(), covers)
	case want.IsObject():
		fields := got.Map()
		for name, value := range want.Map() {
			if !covers(fields[name], value) {
				return false
			}
		}
		return got.IsObject()
	}
	return got.Type == want.Type && got.String() == want.String()
}

func (p program) searchFindsBothParts(t *testing.T) {
	for _, word := range []string{p.Indexed, p.Staged} {
		if hit := gjson.GetBytes(p.run(t, nil, "search", word, "--json", "--owner", p.Owner), "hits.0.snippet"); !strings.Contains(hit.Str, word) {
			t.Errorf("search %s: got %q, want the word", word, hit.Str)
		}
		p.findsNothing(t, word) // as the other owner
	}
}

func (p program) findsNothing(t *testing.T, args ...string) {
	t.Helper()
	out := p.run(t, nil, append([]string{"search", "--json"}, args...)...)
	if hits := gjson.GetBytes(out, "hits"); !hits.IsArray() || len(hits.Array()) > 0 {
		t.Errorf("search %s: got %s, want no hits", args, out)
	}
}

func TestFormat1HasTermsInBothParts(t *testing.T) {
	f := loadFixture(t, 1)
	path := databases[0].copyOf(t, f)
	staged := strings.Fields(strings.Join(sqliteColumn(t, path, `SELECT terms FROM staged`), " "))
	if !slices.Contains(staged, f.Staged) || slices.Contains(staged, f.Indexed) {
		t.Errorf("got staged terms %q, want %s and not %s", staged, f.Staged, f.Indexed)
	}
}
