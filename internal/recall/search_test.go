package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

func TestCursorReachesEveryHitOnceInBoundedPages(t *testing.T) {
	r := newReader(t)
	r.PageChars = 1500
	const total = 23
	for i := range total {
		addResult(t, r, fmt.Sprintf("timeout %d %s", i, strings.Repeat("more words ", 50)))
	}
	seen := map[transcript.Ref]bool{}
	for req := (SearchRequest{Query: "timeout"}); ; {
		hits, err := r.Search(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		for _, hit := range hits.Hits {
			seen[hit.Ref] = true
		}
		if hits.Omitted != total-len(seen) {
			t.Fatalf("omitted %d, want %d", hits.Omitted, total-len(seen))
		}
		if text := hits.ForModel(); textutil.Chars(text) > r.PageChars || !strings.Contains(text, hits.NextCursor) {
			t.Fatalf("got %q, want at most %d characters and the cursor", text, r.PageChars)
		}
		req.Cursor = hits.NextCursor
		if req.Cursor == "" {
			break
		}
	}
	if len(seen) != total {
		t.Errorf("saw %d hits, want %d", len(seen), total)
	}
}

func TestSessionFilterAddsSubagentsAndStaysInScope(t *testing.T) {
	r := newReader(t)
	for _, s := range []transcript.Session{{ID: "main"}, {ID: "main/a", Parent: "main"}, {ID: "deep", Parent: "main/a"}, {ID: "other"}} {
		add(t, r, s, transcript.User, transcript.Event{Kind: transcript.Message, Text: "needle in " + s.ID})
	}
	for _, tc := range []struct {
		scope   store.Scope
		session string
		want    []string
		err     error
	}{
		{store.Scope{All: true}, "ma", []string{"deep", "main", "main/a"}, nil},
		{store.Scope{All: true}, "deep", []string{"deep"}, nil},
		{store.Scope{All: true}, "", nil, ErrInvalid},
		{store.Scope{Sessions: []string{"main"}}, "main", []string{"main"}, nil},
		{store.Scope{Sessions: []string{"main"}}, "other", nil, transcript.ErrNotFound},
		{store.Scope{Owner: "someone", All: true}, "main", nil, transcript.ErrNotFound},
	} {
		r.Scope = tc.scope
		hits, err := r.Search(t.Context(), SearchRequest{Query: "needle", Session: &tc.session})
		var got []string
		for _, hit := range hits.Hits {
			got = append(got, hit.Session)
		}
		if slices.Sort(got); !slices.Equal(got, tc.want) || !errors.Is(err, tc.err) {
			t.Errorf("session %q in %+v: got %v, %v, want %v, %v", tc.session, tc.scope, got, err, tc.want, tc.err)
		}
	}
}

func TestSnippetHoldsTheMatchAndOnlyWholeLiterals(t *testing.T) {
	handle := "Zm9v" + strings.Repeat("YmFy+Ab9/", 14) + "=="
	for literal, frame := range map[string]string{
		"r-k3x9q2mf": strings.Repeat("a/", 50) + "%s" + strings.Repeat("/b", 50),
		handle:       `{"next_cursor":"%s"}`,
	} {
		for gap := range 300 {
			near, space := fmt.Sprintf(frame, literal), strings.Repeat("·", gap)
			text := near + space + " needle " + space + near
			got := newHit(store.Found{Event: transcript.Event{Text: text}}, terms.Parse("needle")).Snippet
			rest := strings.ReplaceAll(got, literal, "")
			if !strings.Contains(got, "needle") || strings.Contains(rest, literal[:3]) || strings.Contains(rest, literal[len(literal)-3:]) {
				t.Fatalf("gap %d: got %q, want the match, and %q whole or not at all", gap, got, literal)
			}
		}
	}
}

func TestSnippetIsRedacted(t *testing.T) {
	r := newReader(t)
	addResult(t, r, "first\nlogin with "+secret)
	hits, err := r.Search(t.Context(), SearchRequest{Query: "login"})
	if err != nil || len(hits.Hits) != 1 || hits.Hits[0].Line != 2 || strings.Contains(hits.ForModel(), secret[4:]) {
		t.Errorf("got %+v, %v, want one hit on line 2 without the secret", hits, err)
	}
}

func TestTypoIsForgivenAndNamed(t *testing.T) {
	r := newReader(t)
	addResult(t, r, strings.Repeat("other line\n", 40)+"the Migrations failed")
	request := SearchRequest{Query: "why did the migartion fail?"}
	hits, err := r.Search(t.Context(), request)
	if err != nil || len(hits.Hits) != 1 || hits.Hits[0].Line != 41 || !strings.HasPrefix(hits.ForModel(), `Nothing has "migartion", so "migrations" was`) {
		t.Errorf("got %+v, %v, want the hit on line 41 and the correction", hits, err)
	}
	r.Allow = func(context.Context, string, string) error { return errors.New("denied") }
	if hits, err := r.Search(t.Context(), request); err != nil || hits.Corrected != nil {
		t.Errorf("got %+v, %v, want no word of a denied event", hits, err)
	}
}
