package eval

import (
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// Requests gives, for each model call, how many of the entries came before it.
func (s *Session) Requests() []int {
	lengths := make([]int, len(s.steps))
	for n, step := range s.steps {
		lengths[n] = step.entries
	}
	return lengths
}

// A Scorer measures views that were made elsewhere, as Run measures its own.
type Scorer struct {
	Options Options

	report     Report
	sent, full tally
}

// Add scores a session. It calls view for each of its requests in turn, to get
// all that the model was sent beside the fixed prompt.
func (c *Scorer) Add(s *Session, view func(request int) []transcript.Event) {
	full, _, _ := s.replay(Full, c.Options)
	c.full.add(full)
	var (
		seen sight
		last []transcript.Event
	)
	for n, step := range s.steps {
		events := view(n)
		next := make([]sighted, len(events))
		tokens := c.Options.FixedTokens
		for i, ev := range events {
			if i < len(last) && ev.Text == last[i].Text && ev.Tool == last[i].Tool {
				next[i] = seen.messages[i]
			} else {
				next[i] = sighted{strings.Join(readable(ev), "\n"), eventTokens(ev)}
			}
			tokens += next[i].tokens
		}
		c.sent.send(tokens, c.Options.Settings.Budget)
		c.sent.cached += seen.replace(next) + min(n, 1)*c.Options.FixedTokens
		c.sent.judge(step, &seen)
		c.report.Requests++
		c.report.Literals += len(step.literals)
		last = events
	}
}

// Figures gives the figures of the sessions so far, without those of folds
// and recovery.
func (c *Scorer) Figures() Figures {
	c.report.CacheRead, c.report.CacheWrite = c.Options.CacheRead, c.Options.CacheWrite
	return c.report.figures("", c.sent, c.full)
}
