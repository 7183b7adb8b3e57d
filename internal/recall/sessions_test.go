package recall

import (
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func TestConversationOnlyNarrows(t *testing.T) {
	r := newReader(t)
	for _, s := range []transcript.Session{{ID: "main"}, {ID: "sub", Parent: "main"}, {ID: "main-2"}} {
		add(t, r, s, transcript.User, transcript.Event{Kind: transcript.Message, Text: "needle " + s.ID})
	}
	all, onlyMain := r.Scope, store.Scope{Sessions: []string{"main"}}
	for _, c := range []struct {
		scope   store.Scope
		session string
		want    []string
	}{
		{all, "main", []string{"main", "sub"}}, {all, "sub", []string{"sub"}}, {all, "su", nil}, {all, "", nil},
		{onlyMain, "main", []string{"main"}}, {onlyMain, "sub", nil},
	} {
		r.Scope = c.scope
		narrow, err := r.Conversation(t.Context(), c.session)
		if err != nil {
			t.Fatal(err)
		}
		hits, err := narrow.Search(t.Context(), SearchRequest{Query: "needle"})
		var got []string
		for _, hit := range hits.Hits {
			got = append(got, hit.Session)
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q in %+v: hits in %q, %v, want %q", c.session, c.scope, got, err, c.want)
		}
	}
}

func TestSessionFilterKeepsTheLeaf(t *testing.T) {
	r := newReader(t)
	s := transcript.Session{ID: "s"}
	mine := add(t, r, s, transcript.User, transcript.Event{Kind: transcript.Message, Text: "needle mine"})
	add(t, r, s, transcript.User, transcript.Event{Kind: transcript.Message, Text: "needle theirs"})
	r.Scope = store.Scope{Sessions: []string{s.ID}, Leaf: mine.ID}
	hits, err := r.Search(t.Context(), SearchRequest{Query: "needle", Session: &s.ID})
	if err != nil || len(hits.Hits) != 1 || hits.Hits[0].Ref != mine.Ref {
		t.Errorf("got %+v, %v, want only %s", hits, err, mine.Ref)
	}
}
