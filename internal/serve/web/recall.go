package web

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	hitsPerPage = 20
	markedWords = 20
	pageChars   = 60_000
)

type eventPage struct {
	recall.Page
	Query        query
	SessionTitle string
	Problem      string // with the pattern, range or cursor
}

func (v *viewer) event(ctx context.Context, in visit) (page, error) {
	reader, q := v.reader(in.owner), in.query
	reader.PageChars = pageChars
	data := eventPage{Query: q}
	p := page{Template: "event", Data: &data}
	var err error
	data.Page, err = reader.Read(ctx, recall.ReadRequest{Ref: q.Get("ref"), Lines: q.Get("lines"), Pattern: q.Get("grep"), Cursor: q.Get("cursor")})
	if errors.Is(err, recall.ErrInvalid) { // shown beside the form, over the whole event
		p.Status, data.Problem = http.StatusBadRequest, clean(err.Error())
		data.Page, err = reader.Read(ctx, recall.ReadRequest{Ref: q.Get("ref")})
	}
	if err != nil {
		return page{}, err
	}
	p.Title, data.Text = string(data.Ref), textutil.Printable(data.Text)
	data.SessionTitle, err = v.titleOf(ctx, in.owner, data.Session)
	return p, err
}

// Next links to the next page of the same selection, which its cursor remembers.
func (p eventPage) Next() string {
	if p.Problem != "" {
		return p.Query.only("ref").With("cursor", p.NextCursor)
	}
	return p.Query.With("cursor", p.NextCursor)
}

type searchPage struct {
	Query   query
	Found   recall.Hits
	Hits    []hit
	Ref     transcript.Ref // if the query is one
	Problem string
}

type hit struct {
	recall.Hit
	Pieces []piece
}

func (v *viewer) search(ctx context.Context, in visit) (page, error) {
	data := searchPage{Query: in.query}
	p := page{Template: "search", Title: "Search", Data: &data}
	text := strings.TrimSpace(in.query.Get("q"))
	if text == "" {
		return p, nil
	}
	filter := in.query.optional
	data.Ref, _ = transcript.ParseRef(text)
	var err error
	data.Found, err = v.reader(in.owner).Search(ctx, recall.SearchRequest{
		Query: text, Session: filter("session"), Role: filter("role"), Tool: filter("tool"), Outcome: filter("outcome"),
		Limit: hitsPerPage, Cursor: in.query.Get("cursor"),
	})
	if err != nil { // shown beside the form, where it can be put right
		data.Problem = clean(err.Error())
	}
	if err := v.reader(in.owner).AddTitles(ctx, data.Found.Hits); err != nil {
		return page{}, err
	}
	for _, c := range data.Found.Corrected {
		text += " " + c.Used
	}
	words := anyWordOf(text)
	for _, found := range data.Found.Hits {
		data.Hits = append(data.Hits, hit{found, split(textutil.Printable(found.Snippet), words)})
	}
	return p, nil
}

var wordPattern = textutil.Pattern(`[\pL\pN]{2,64}`)

// anyWordOf matches the words of a query, in any case.
func anyWordOf(query string) *regexp.Regexp {
	words := slices.DeleteFunc(wordPattern().FindAllString(query, markedWords), func(word string) bool {
		return terms.Stop(strings.ToLower(word))
	})
	const nothing = `[^\s\S]`
	return regexp.MustCompile("(?i)" + strings.Join(append(words, nothing), "|"))
}
