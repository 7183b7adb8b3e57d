package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// The bounds of one search.
const (
	DefaultLimit = 10
	MaxLimit     = 1000

	snippetChars = 240
	hitChars     = 80 // what a hit takes besides its snippet
)

// SearchRequest asks for the events that match a query. The filters are
// pointers so that an empty one is refused instead of matching everything.
type SearchRequest struct {
	Query   string  `json:"query"`
	Session *string `json:"session,omitempty"` // an id or a unique prefix; includes its sub-agents
	Role    *string `json:"role,omitempty"`
	Tool    *string `json:"tool,omitempty"`
	Outcome *string `json:"outcome,omitempty"`
	Limit   int     `json:"limit,omitempty"`  // zero means DefaultLimit
	Cursor  string  `json:"cursor,omitempty"` // from a search with the same query and filters

	Filter
}

// Hits is one page of a search, the best first.
type Hits struct {
	Hits       []Hit  `json:"hits"`
	Omitted    int    `json:"omitted"`            // hits after this page
	AtLeast    bool   `json:"at_least,omitempty"` // counting stopped at Omitted
	Partial    bool   `json:"partial,omitempty"`  // nothing had every word, so these have only some
	NextCursor string `json:"next_cursor,omitempty"`

	// Corrected has the words that matched nothing, and were read as others.
	Corrected []terms.Correction `json:"corrected,omitempty"`
}

// Hit is an event that matched.
type Hit struct {
	About
	Snippet    string `json:"snippet"`
	Line       int    `json:"line"` // of the match
	TotalLines int    `json:"total_lines"`
	Title      string `json:"title,omitempty"` // of its session; see [Reader.AddTitles]
}

// Search gives at most a page of hits. It fails with ErrInvalid for a bad
// request, and with transcript.ErrNotFound or ErrAmbiguous for its session.
func (r Reader) Search(ctx context.Context, req SearchRequest) (Hits, error) {
	query, err := req.storeQuery()
	if err != nil {
		return Hits{}, err
	}
	scope, subject := r.Scope, fmt.Sprintf("%q %s %q %s", query.Text, query.Role, query.Tool, query.Status)
	if req.Session != nil {
		family, err := r.Family(ctx, *req.Session)
		if err != nil {
			return Hits{}, err
		}
		scope = store.Scope{Owner: r.Scope.Owner, Leaf: r.Scope.Leaf}
		for _, s := range family {
			scope.Sessions = append(scope.Sessions, s.ID)
		}
		subject += " " + family[0].ID
	}
	narrowed, err := r.narrow(ctx, req.Filter, &scope, &query)
	if err != nil {
		return Hits{}, err
	}
	subject += narrowed
	if req.Cursor != "" {
		c, err := decodeCursor(req.Cursor, subject, "search; repeat the query and filters that gave it")
		if err != nil {
			return Hits{}, err
		}
		query.Offset = c.offset
	}
	matches, err := r.allowedMatches(ctx, scope, query)
	if err != nil {
		return Hits{}, err
	}

	hits := Hits{Hits: []Hit{}, AtLeast: matches.AtLeast, Partial: matches.Partial}
	room := r.pageChars()
	for _, found := range matches.Found {
		if err := ctx.Err(); err != nil {
			return Hits{}, err
		}
		hit := newHit(found, matches.Query)
		room -= textutil.Chars(hit.Snippet) + hitChars
		if room < 0 && len(hits.Hits) > 0 {
			break
		}
		hits.Hits = append(hits.Hits, hit)
	}
	hits.Corrected = corrections(matches.Query, matches.Found[:len(hits.Hits)])
	next := query.Offset + len(hits.Hits)
	hits.Omitted = max(0, matches.Total-next)
	if hits.Omitted > 0 {
		hits.NextCursor = cursor{offset: next}.encode(subject)
	}
	return hits, nil
}

func (req SearchRequest) storeQuery() (store.Query, error) {
	if strings.TrimSpace(req.Query) == "" {
		return store.Query{}, invalid("query", "it is empty")
	}
	if req.Limit < 0 {
		return store.Query{}, invalid("limit", "%d is negative", req.Limit)
	}
	q := store.Query{Text: req.Query, Limit: min(cmp.Or(req.Limit, DefaultLimit), MaxLimit)}
	if req.Tool != nil {
		q.Tool = strings.TrimSpace(*req.Tool)
		if q.Tool == "" {
			return store.Query{}, invalid("tool", "it is empty")
		}
	}
	var err error
	q.Role, err = oneOf("role", req.Role, transcript.User, transcript.Assistant, transcript.Tool, transcript.System)
	if err != nil {
		return store.Query{}, err
	}
	q.Status, err = oneOf("outcome", req.Outcome, transcript.OK, transcript.Failed, transcript.Denied, transcript.Unknown)
	return q, err
}

func oneOf[T ~string](filter string, given *string, allowed ...T) (T, error) {
	if given == nil {
		return "", nil
	}
	if value := T(strings.ToLower(*given)); slices.Contains(allowed, value) {
		return value, nil
	}
	return "", invalid(filter, "%s is not one of %v", quote(*given), allowed)
}

func newHit(found store.Found, query terms.Query) Hit {
	text := redact.Text(found.Text)
	start, end, ok := query.Locate(text)
	if !ok {
		start, end = 0, 0
	}
	snippet, _ := excerpt(text, start, end, snippetChars)
	return Hit{
		About:      about(found),
		Snippet:    textutil.OneLine(snippet),
		Line:       1 + strings.Count(text[:start], "\n"),
		TotalLines: countLines(text),
	}
}

// corrections gives those that a hit bears out, as the hit spells them. So none
// tells of a word that only an event out of the reader's sight has.
func corrections(query terms.Query, hits []store.Found) (shown []terms.Correction) {
	for _, c := range query.Corrected {
		used := terms.Parse(c.Used)
		for _, hit := range hits {
			text := prepare.Searchable(hit.Text)
			if start, end, ok := used.Locate(text); ok {
				shown = append(shown, terms.Correction{Typed: c.Typed, Used: strings.ToLower(text[start:end])})
				break
			}
		}
	}
	return shown
}
