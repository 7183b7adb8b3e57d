package questions

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/terms"
)

// bm25 is the baseline: the textbook formula over the same events, stems and
// stop words. Within a session it uses that session's statistics.
func bm25(t *testing.T, db store.Store) ranking {
	const k1, b = 1.2, 0.75
	type posting struct{ text, count int }
	var texts []store.Found
	var lengths []float64
	postings := map[string][]posting{}
	textsIn, termsIn := map[string]float64{}, map[string]float64{} // by session, and "" for all

	sessions, err := db.Sessions(t.Context(), "")
	must(t, err)
	for _, s := range sessions {
		seen := map[string]bool{"": true}
		for e, err := range db.Entries(t.Context(), "", s.ID) {
			must(t, err)
			for _, event := range e.Events {
				if e.Bookkeeping() || seen[event.Text] {
					continue
				}
				seen[event.Text] = true
				counts, length := map[string]int{}, 0.0
				for term := range strings.FieldsSeq(string(terms.Index(terms.Unescape(event.Text)))) {
					counts[term]++
					length++
				}
				for term, count := range counts {
					postings[term] = append(postings[term], posting{len(texts), count})
				}
				texts, lengths = append(texts, store.Found{Event: event, Session: s.ID}), append(lengths, length)
				for _, scope := range []string{"", s.ID} {
					textsIn[scope]++
					termsIn[scope] += length
				}
			}
		}
	}
	return func(query, session string) (best []store.Found) {
		scores := map[int]float64{}
		for _, word := range terms.Parse(query).Words {
			for _, term := range word.Forms[0] {
				list := slices.DeleteFunc(slices.Clone(postings[term]), func(p posting) bool { return session != "" && texts[p.text].Session != session })
				rarity := math.Log(1 + (textsIn[session]-float64(len(list))+0.5)/(float64(len(list))+0.5))
				for _, p := range list {
					count := float64(p.count)
					scores[p.text] += rarity * count / (count + k1*(1-b+b*lengths[p.text]*textsIn[session]/termsIn[session]))
				}
			}
		}
		order := slices.SortedFunc(maps.Keys(scores), func(x, y int) int { return cmp.Or(cmp.Compare(scores[y], scores[x]), x-y) })
		for _, text := range order[:min(top, len(order))] {
			best = append(best, texts[text])
		}
		return best
	}
}
