package sqlstore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// So many of a clause's matches tell how common it is.
	sampleSize = 500
	// The first round scores the matches of the rarest clauses, up to about so many.
	firstRoundBodies = 3000
	// A query with more words than this that match nothing has more than slips in it.
	maxCorrections = 3
)

// indexed gives a clause as the index must be asked for it.
func (s *searcher) indexed(c terms.Clause) terms.Clause {
	if s.stale {
		return c.AlsoUnstemmed()
	}
	return c
}

// share gives the share of the bodies in scope that match a clause. For a common
// one it is an estimate, from how far its first matches reach.
func (s *searcher) share(c terms.Clause) (float64, error) {
	c = s.indexed(c)
	key := fmt.Sprint(c.Forms, c.Prefix)
	if share, ok := s.shares[key]; ok {
		return share, nil
	}
	count, last, err := s.Sample(c, sampleSize)
	if count < sampleSize {
		last = s.filter.Bodies.Last
	}
	s.shares[key] = float64(count) / float64(max(1, s.filter.bodiesUpTo(last)))
	return s.shares[key], err
}

// loosen looks for another reading of each word that matches nothing in scope.
func (s *searcher) loosen() error {
	prefixed, tried := map[string]terms.Clause{}, 0
	for _, word := range s.query.Words {
		share, err := s.share(word)
		if prefix, ok := word.Prefixed(len(s.query.Words) == 1); ok && err == nil && share == 0 {
			share, err = s.share(prefix)
			if share > 0 {
				prefixed[word.Text] = prefix
			}
		}
		if err != nil {
			return err
		}
		if share > 0 {
			continue
		}
		if words := word.Divided(); words != nil {
			s.query.Replace(word, words...)
		} else if tried < maxCorrections {
			respellings := word.Respellings()
			tried += min(1, len(respellings))
			if err := s.correct(word, respellings); err != nil {
				return err
			}
		}
	}
	for i, word := range s.query.Words {
		if prefix, ok := prefixed[word.Text]; ok && prefix.Quoted == word.Quoted {
			s.query.Words[i] = prefix
		}
	}
	return nil
}

// correct puts the commonest of the respellings in place of word, if any matches.
func (s *searcher) correct(word terms.Clause, respellings []terms.Clause) error {
	if len(respellings) == 0 {
		return nil
	}
	stems := make([]string, len(respellings))
	for i, c := range respellings {
		stems[i] = c.Forms[0][0]
	}
	known, err := s.Known(stems)
	if err != nil {
		return err
	}
	used, best := "", 0.0
	for i, c := range respellings {
		if !slices.Contains(known, stems[i]) {
			continue
		}
		share, err := s.share(c)
		if err != nil {
			return err
		}
		if share > best {
			used, best = c.Text, share
		}
	}
	if used != "" {
		s.query.Correct(word, used)
	}
	return nil
}

// A countedClause is a word or run of the query that matches something.
type countedClause struct {
	terms.Clause
	slot  int // among the words and then the runs
	share float64
}

// plan weighs the query's words, and chooses the rounds. Where the words have
// few matches, one round scores them all. Otherwise the first takes the bodies
// that have a rare word or phrase, or else all of the common words, and those
// with only some common words wait until a page needs them.
func (s *searcher) plan() error {
	words := s.query.Words
	clauses, shares := slices.Clone(words), make([]float64, len(words))
	for _, run := range s.query.Runs {
		clauses = append(clauses, run.Clause)
	}
	var required Need
	for slot, c := range clauses {
		share, err := s.share(c)
		if err != nil || share == 0 && c.Quoted {
			return err
		}
		if slot < len(words) {
			shares[slot] = share
		}
		if c.Quoted {
			required = append(required, []terms.Clause{s.indexed(c)})
		}
		if share > 0 {
			s.counted = append(s.counted, countedClause{s.indexed(c), slot, share})
		}
	}
	if !slices.ContainsFunc(shares, func(share float64) bool { return share > 0 }) {
		return nil
	}
	s.ranker = rank.New(s.query, shares)
	s.waiting, s.rounds = s.ranker.Queue(), [][]Need{nil}
	if required != nil {
		s.rounds[0] = []Need{required}
		return nil
	}

	slices.SortStableFunc(s.counted, func(a, b countedClause) int { return cmp.Compare(a.share, b.share) })
	var rare []terms.Clause
	var common Need
	rareWord := false // the rarest counts as rare, however common
	room := firstRoundBodies / float64(s.filter.bodiesUpTo(s.filter.Bodies.Last))
	for _, c := range s.counted {
		room -= c.share
		if room >= 0 || !rareWord {
			rareWord = rareWord || c.slot < len(words)
			rare = append(rare, c.Clause)
		} else if c.slot < len(words) {
			common = append(common, []terms.Clause{c.Clause})
		}
	}
	var first []Need
	if len(common) > 0 {
		first = append(first, Need{rare})
	}
	if len(common) > 1 {
		first = append(first, common)
	}
	if first != nil {
		s.rounds = [][]Need{first, nil}
	}
	return nil
}

// scanRound scores the bodies of the next round.
func (s *searcher) scanRound() error {
	clauses, counts := make([]terms.Clause, len(s.counted)), make([]byte, len(s.query.Words)+len(s.query.Runs))
	for i, c := range s.counted {
		clauses[i] = c.Clause
	}
	needs := s.rounds[0]
	s.rounds = s.rounds[1:]
	return s.Scan(Condition{clauses, needs}, func(body int64, leastLength int, forms []byte) {
		if s.scored[body] {
			return
		}
		for _, c := range s.counted {
			counts[c.slot], forms = slices.Max(forms[:len(c.Forms)]), forms[len(c.Forms):]
		}
		s.waiting.Add(body, leastLength, counts)
		if len(s.rounds) > 0 {
			s.scored[body] = true
		}
	})
}
