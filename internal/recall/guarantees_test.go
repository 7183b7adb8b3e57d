package recall

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// logged is one result of a random log. Its text has "needle" and the secret.
type logged struct {
	transcript.Event
	session string
}

var logSessions = []string{"s0", "s1", "s2", "s3"}

// forRandomLogs calls check with seeded logs of results from tools.
func forRandomLogs(t *testing.T, tools []string, check func(*testing.T, *rand.Rand, Reader, []logged)) {
	t.Helper()
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newReader(t)
			r.PageChars = 1500 + random.IntN(1500)
			log := make([]logged, 12)
			for i := range log {
				filler := strings.Repeat([]string{"word ", "a line\n", "数据 "}[random.IntN(3)], random.IntN(700))
				event := transcript.Event{
					Kind: transcript.Result, Tool: tools[random.IntN(len(tools))],
					Text: fmt.Sprintf("%d %sneedle %s %s", i, filler, secret, filler),
				}
				session := logSessions[i%len(logSessions)]
				log[i] = logged{add(t, r, transcript.Session{ID: session}, transcript.Tool, event), session}
			}
			check(t, random, r, log)
		})
	}
}

// searchAll gives the refs and the rendered pages of a query.
func searchAll(t *testing.T, r Reader, query string) (refs []transcript.Ref, pages []string) {
	t.Helper()
	for req := (SearchRequest{Query: query}); ; {
		hits, err := r.Search(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		for _, hit := range hits.Hits {
			refs = append(refs, hit.Ref)
		}
		pages = append(pages, hits.ForModel())
		req.Cursor = hits.NextCursor
		if req.Cursor == "" {
			return refs, pages
		}
	}
}

// everyAnswer gives all that a model can be shown of a log.
func everyAnswer(t *testing.T, r Reader, log []logged) []string {
	t.Helper()
	_, answers := searchAll(t, r, "needle")
	for _, event := range log {
		for _, pattern := range []string{"", "needle"} {
			for req := (ReadRequest{Ref: string(event.Ref), Pattern: pattern}); ; {
				page, err := r.Read(t.Context(), req)
				if err != nil {
					t.Fatal(err)
				}
				answers = append(answers, page.ForModel())
				req.Cursor = page.NextCursor
				if req.Cursor == "" {
					break
				}
			}
		}
	}
	return answers
}

func TestGuaranteeSecretsAreNeitherRecalledNorIndexed(t *testing.T) {
	forRandomLogs(t, []string{"Bash"}, func(t *testing.T, _ *rand.Rand, r Reader, log []logged) {
		answers := strings.Join(everyAnswer(t, r, log), "\n")
		for piece := range slices.Chunk([]byte(secret[4:]), 6) {
			if strings.Contains(answers, string(piece)) {
				t.Errorf("got %q of the secret in an answer, want none", piece)
			}
		}
		for _, query := range []string{secret[4:], secret[4:16]} {
			if refs, _ := searchAll(t, r, query); len(refs) > 0 {
				t.Errorf("got %d hits for a piece of the secret, want 0", len(refs))
			}
		}
	})
}

func TestGuaranteeRecallIsPagedAndNeverAHit(t *testing.T) {
	tools := []string{"Bash", "history_read", "history_search", "mcp__unelide__history_read"}
	forRandomLogs(t, tools, func(t *testing.T, _ *rand.Rand, r Reader, log []logged) {
		refs, _ := searchAll(t, r, "needle")
		for _, event := range log {
			if got, want := slices.Contains(refs, event.Ref), event.Tool == "Bash"; got != want {
				t.Errorf("result of %s: got hit = %v, want %v", event.Tool, got, want)
			}
		}
		const headingChars = 500
		for _, answer := range everyAnswer(t, r, log) {
			if got, most := textutil.Chars(answer), r.PageChars+headingChars; got > most {
				t.Errorf("got an answer of %d characters, want at most %d", got, most)
			}
		}
	})
}

func TestGuaranteeEveryReadChecksScopeAndExpiry(t *testing.T) {
	forRandomLogs(t, []string{"Bash"}, func(t *testing.T, random *rand.Rand, r Reader, log []logged) {
		everyAnswer(t, r, log) // having been read must not keep anything readable
		r.Scope = store.Scope{}
		want := map[string]error{}
		for _, session := range logSessions {
			if random.IntN(2) == 0 {
				want[session] = transcript.ErrExpired
				if err := r.Store.Expire(t.Context(), "", session, time.Unix(1, 0)); err != nil {
					t.Fatal(err)
				}
			}
			if random.IntN(3) == 0 {
				want[session] = transcript.ErrNotFound
			} else {
				r.Scope.Sessions = append(r.Scope.Sessions, session)
			}
		}
		refs, _ := searchAll(t, r, "needle")
		for _, event := range log {
			_, err := r.Read(t.Context(), ReadRequest{Ref: string(event.Ref)})
			if hit := slices.Contains(refs, event.Ref); !errors.Is(err, want[event.session]) || hit != (err == nil) {
				t.Errorf("%s: got %v and hit = %v, want %v and a hit only if readable", event.session, err, hit, want[event.session])
			}
		}
	})
}
