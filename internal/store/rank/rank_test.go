package rank

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

func TestQueueGivesTheOrderOfTrueLengths(t *testing.T) {
	r := New(terms.Parse("pool retry"), []float64{0.1, 0.01})
	for seed := range uint64(50) {
		random, q := rand.New(rand.NewPCG(seed, 0)), r.Queue()
		var want, got []Match
		var lengths []int
		for body := range int64(300) {
			counts := []byte{byte(1 + random.IntN(8)), byte(random.IntN(3)), byte(random.IntN(2))}
			lengths = append(lengths, 100*(1+random.IntN(9)))
			want = append(want, r.match(body, lengths[body], counts))
			q.Add(body, lengths[body]/(1+random.IntN(4)), counts)
		}
		slices.SortFunc(want, func(a, b Match) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Body, a.Body)) })
		measured := 0
		for q.Len() > 0 {
			best, err := q.Take(7, func(bodies []int64, visit func(int64, int)) error {
				for _, body := range bodies {
					visit(body, lengths[body])
				}
				measured += len(bodies)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			if got == nil && measured > len(want)/2 {
				t.Errorf("seed %d: measured %d of %d bodies for the first few", seed, measured, len(want))
			}
			got = append(got, best...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestSorterGivesTheOrderOfReadingAllThatItMay(t *testing.T) {
	r := New(terms.Parse("pool retry"), []float64{0.1, 0.01})
	kinds := []struct {
		text  string
		words uint32
	}{
		{"pool retry", 3}, {"Pool retry", 3}, {"a.pool retry", 3}, {"retry the pool", 3},
		{"pool " + strings.Repeat("far ", 3000) + "retry", 3}, {"pool", 1}, {"retry", 2},
	}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var got []Candidate
		for event := range 1 + random.Int64N(200) {
			kind := random.IntN(len(kinds))
			got = append(got, Candidate{
				Match: Match{int64(kind), kinds[kind].words, float64(1+random.IntN(20)) / 10}, Event: event,
				Time: time.Unix(random.Int64N(2)*1e7, 0), Kind: []transcript.Kind{transcript.Message, transcript.Call}[random.IntN(2)],
			})
		}
		want := slices.Clone(got)
		all := r.Sorter(want, nil)
		all.weigh()
		for i, read := 0, 0; i < len(want) && (i < leastRead || read < readBytes); i++ {
			text := kinds[want[i].Body].text
			want[i], read = all.lifted(want[i], r.textLift(text, want[i].Words)), read+len(text)
		}
		slices.SortFunc(want, better)

		sorter := r.Sorter(got, func(body int64) (string, error) { return kinds[body].text, nil })
		for i := range got {
			if err := sorter.Settle(i); err != nil || got[i].Event != want[i].Event {
				t.Fatalf("seed %d: place %d has event %d, want %d (error %v)", seed, i, got[i].Event, want[i].Event, err)
			}
		}
	}
}

func TestSorterReadsNoTextThatCannotWin(t *testing.T) {
	candidates := make([]Candidate, 100)
	for i := range candidates {
		candidates[i] = Candidate{Match: Match{Words: 1, score: 0.5}, Event: int64(i)}
	}
	reads := 0
	sorter := New(terms.Parse("pool"), []float64{0.1}).Sorter(candidates, func(int64) (string, error) {
		reads++
		return "the pool", nil
	})
	if err := sorter.Settle(0); err != nil || reads != 1 {
		t.Errorf("read %d texts, want 1 (error %v)", reads, err)
	}
}
