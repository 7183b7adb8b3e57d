package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	mostKeywords = 12
	// A word in more events than this says nothing of which one is meant.
	commonHits = 15
)

// matches finds the earlier events that share uncommon words with a message.
func matches(ctx context.Context, r recall.Reader, message *transcript.Entry) ([]plan.Match, error) {
	type scored struct {
		hit        recall.Hit
		score, top float64
	}
	var found []scored
	for _, word := range keywords(message) {
		hits, err := r.Search(ctx, recall.SearchRequest{Query: `"` + word + `"`, Limit: commonHits})
		if err != nil {
			return nil, err
		}
		if hits.Omitted > 0 {
			continue
		}
		weight := 1 / float64(len(hits.Hits))
		for _, hit := range hits.Hits {
			i := slices.IndexFunc(found, func(s scored) bool { return s.hit.Ref == hit.Ref })
			if i < 0 {
				i, found = len(found), append(found, scored{})
			}
			found[i].score += 1 + weight
			if weight > found[i].top {
				found[i].hit, found[i].top = hit, weight // the snippet around its rarest word
			}
		}
	}
	slices.SortStableFunc(found, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var all []plan.Match
	for _, s := range found {
		if s.hit.Kind != transcript.Thinking && s.hit.Origin != transcript.Injected && s.score >= found[0].score/3 {
			line := fmt.Sprintf("%s %s: %s", s.hit.Ref, s.hit.Label(), textutil.OneLine(s.hit.Snippet))
			all = append(all, plan.Match{Ref: s.hit.Ref, Line: line})
		}
	}
	return all, nil
}

// keywords gives the longest of the user's words, and pairs of characters for
// scripts without spaces.
func keywords(message *transcript.Entry) []string {
	const mostChars = 2_000
	var words []string
	for _, ev := range message.Events {
		if ev.Origin != transcript.Typed {
			continue
		}
		text := strings.ToLower(textutil.Head(clients.Words(ev.Text), mostChars))
		var before rune
		spaced := strings.Map(func(r rune) rune {
			unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
			if unspaced && before != 0 {
				words = append(words, string([]rune{before, r}))
			}
			before = 0
			if unspaced {
				before = r
			}
			if unspaced || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' {
				return ' '
			}
			return r
		}, text)
		for word := range strings.FieldsSeq(spaced) {
			if len(word) >= 3 && !terms.Stop(word) {
				words = append(words, word)
			}
		}
	}
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	words = slices.Compact(words)
	return words[:min(len(words), mostKeywords)]
}
