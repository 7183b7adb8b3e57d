package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/transcript"
)

const secret = "ghp_" + "q7Rw2LxT9vKd4NbZ8mYc1HsF6gJp3AeU5oWi"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newStore(t testing.TB) store.Store {
	s := must(sqlite.Memory(t.Context()))
	t.Cleanup(func() { s.Close() })
	return s
}

var sources = []string{
	`{ "message": {"content": "<` + secret + `> \u00e9"} }`,
	"{\n  \"pretty\": true\n}",
	` {"leading":"space"}`,
	`{"cut": "` + secret,
	"{\"bytes\":\"\xff\"}",
	"null",
}

// sample stores the first n sources as one session, with a secret in every
// place that can hold one.
func sample(t testing.TB, n int) store.Store {
	s, at := newStore(t), time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	var entries []*transcript.Entry
	var leaf transcript.ID
	for i, raw := range sources[:n] {
		e := &transcript.Entry{
			Role: transcript.User, Raw: []byte(raw), Digest: sha256.Sum256([]byte(raw)), Time: at,
			Reply: "m1", Folder: "/" + secret, Compacts: i == 2, Kept: i, Pinned: i == 1,
			Events: []transcript.Event{
				{Kind: transcript.Message, Origin: transcript.Typed, Text: raw, Images: 1, OpaqueTokens: 2},
				{Kind: transcript.Result, Tool: "Bash", CallID: "t1", Call: leaf, Outcome: transcript.Exited(i), DisplayChars: 3, Handle: "s3://" + secret},
			},
		}
		if i == 0 {
			e.API, e.Wire = "chat", e.Raw[len(`{ "message": `):len(raw)-2]
		}
		e.Seal("s", leaf)
		entries, leaf = append(entries, e), e.ID
	}
	must(s.Append(t.Context(), transcript.Session{
		ID: "s", Parent: "p", Agent: "pi", Model: "m", Repo: "https://me:" + secret + "@example.com/r", Branch: "b", Revision: "abc",
		Folder: "/" + secret, Started: at, Updated: at.Add(time.Duration(n) * time.Minute), Leaf: leaf,
		Source: transcript.Source{Path: "/" + secret, Format: "pi", Offset: int64(n), Digest: []byte{1}},
	}, entries))
	first := entries[0].ID
	must(s.AddRecords(t.Context(), "", "s", []transcript.Record{{
		Anchor: first, Kind: transcript.FoldRecord, Key: "k", Text: secret, Time: at,
		Detail: transcript.Detail{Fold: &transcript.Fold{Window: 2, First: first, Last: first}},
	}}))
	for _, prompt := range []string{secret, secret, ""} {
		r := transcript.Request{Leaf: first, Prompt: prompt, Tools: `["` + secret + `"]`, Settings: `{"a":"` + secret + `"}`, Usage: transcript.Usage{Input: 9}, Time: at}
		if err := s.AddRequest(t.Context(), "", "s", r); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

type contents struct {
	Session  store.SessionInfo
	Entries  []transcript.Entry
	Records  []transcript.Record
	Requests []transcript.Request
}

func dump(t *testing.T, s store.Store) contents {
	ctx := t.Context()
	c := contents{Session: must(s.Session(ctx, "", "s")), Records: must(s.Records(ctx, "", "s")), Requests: must(s.Requests(ctx, "", "s"))}
	for e, err := range s.Entries(ctx, "", "s") {
		c.Entries = append(c.Entries, *must(e, err))
	}
	return c
}

func export(t testing.TB, s store.Store, raw bool) string {
	var b bytes.Buffer
	if err := Export(t.Context(), &b, s, must(s.Sessions(t.Context(), "")), raw); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func load(t *testing.T, into store.Store, export string) ([]Imported, error) {
	result, err := Import(t.Context(), into, Target{Whole: true}, "copy", strings.NewReader(export))
	return result.Sessions, err
}

func TestRawExportReadsBackTheSameAndTwiceAddsNothing(t *testing.T) {
	from, into := sample(t, len(sources)), newStore(t)
	out := export(t, from, true)
	if !strings.Contains(out, `"raw":`+sources[0]+"}\n") {
		t.Errorf("the export lacks %s verbatim", sources[0])
	}
	saved := "\ufeff" + strings.ReplaceAll(out, "\n", "\r\n\r\n")
	if !Is(bufio.NewReader(strings.NewReader(saved))) {
		t.Error("an export with a BOM and CRLF is not recognised")
	}
	for _, want := range []Imported{{Session: "s", Entries: 6, Added: 6, Records: 1, Requests: 3}, {Session: "s", Entries: 6}} {
		if got, err := load(t, into, saved); err != nil || len(got) != 1 || got[0] != want {
			t.Fatalf("imported %+v, %v, want %+v", got, err, want)
		}
		if got, want := dump(t, into), dump(t, from); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestRedactedExportHasNoSecretAndTheSameRefs(t *testing.T) {
	from, into := sample(t, len(sources)), newStore(t)
	out := export(t, from, false)
	must(load(t, into, out))
	if strings.Contains(out, secret) {
		t.Errorf("the secret is in %s", out)
	}
	got, want := dump(t, into), dump(t, from)
	for i, e := range want.Entries {
		result := e.Events[1]
		result.Handle = "s3://[redacted:github-token]"
		if got, want := got.Entries[i].Events[1], result; got != want {
			t.Errorf("entry %d: got %+v, want %+v", i, got, want)
		}
	}
	must(load(t, from, out))
	if got := dump(t, from); !reflect.DeepEqual(got, want) {
		t.Errorf("a redacted copy changed its original:\ngot  %+v\nwant %+v", got, want)
	}
}

func TestCopiesMoveASessionForwardOnly(t *testing.T) {
	early, late, into := sample(t, 2), sample(t, 5), newStore(t)
	for _, s := range []store.Store{early, late, early} {
		must(load(t, into, export(t, s, true)))
	}
	if got, want := dump(t, into).Session, dump(t, late).Session; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDamagedExportKeepsWhatCameBefore(t *testing.T) {
	from := sample(t, len(sources))
	whole := export(t, from, true)
	lines := strings.SplitAfter(whole, "\n")
	head := strings.Join(lines[:4], "")
	for want, damaged := range map[string]string{
		"copy: the export is cut short after line 4": head,
		"copy: line 5: the line is damaged":          head + lines[4][:40],
		"copy: line 5: the entry's parent":           head + strings.Join(lines[5:], ""),
		"copy: line 5: the export had":               head + lines[len(lines)-2],
	} {
		into := newStore(t)
		got, err := load(t, into, damaged)
		if err == nil || !strings.HasPrefix(err.Error(), want) || len(got) != 1 || got[0].Added != 2 {
			t.Fatalf("got %+v, %v, want 2 entries and %q", got, err, want)
		}
		if c := dump(t, into); c.Session.Leaf != c.Entries[1].ID {
			t.Errorf("%s: leaf %v, want the last entry %v", want, c.Session.Leaf, c.Entries[1].ID)
		}
		must(load(t, into, whole))
		if got, want := dump(t, into), dump(t, from); !reflect.DeepEqual(got, want) {
			t.Errorf("after a whole copy:\ngot  %+v\nwant %+v", got, want)
		}
	}
}
