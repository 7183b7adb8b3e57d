package eval

import (
	"strings"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// A Scorer measures views that were made elsewhere, as Run measures its own.
type Scorer struct {
	Options Options

	report     Report
	sent, full tally
}

// Add scores a session. It calls view for each of its requests in order, to get
// all that the model was sent beside the fixed prompt.
func (c *Scorer) Add(s *Session, view func(request int) []transcript.Event) {
	full, _, _ := s.play(Full, c.Options)
	c.full.add(full)
	var (
		seen       visibleText
		cache      cost.Cache
		last       []transcript.Event
		lastPrompt []cost.Message
	)
	for n, step := range s.steps() {
		var visible []string
		prompt, tokens := []cost.Message{{Tokens: c.Options.FixedTokens}}, c.Options.FixedTokens
		events := view(n)
		for i, ev := range events {
			var m cost.Message
			if i < len(last) && ev.Text == last[i].Text && ev.Tool == last[i].Tool {
				m = lastPrompt[1+i] // spares parsing a call's arguments again
			} else {
				m = cost.Message{Text: strings.Join(readable(ev), "\n"), Tokens: eventTokens(ev)}
			}
			prompt, visible, tokens = append(prompt, m), append(visible, m.Text), tokens+m.Tokens
		}
		seen.replace(visible)
		c.sent.send(tokens, cache.Send(prompt), c.Options.Settings.Budget)
		c.sent.judge(step, &seen)
		c.report.Requests++
		c.report.Literals += len(step.literals)
		last, lastPrompt = events, prompt
	}
}

// Figures gives the figures of the sessions so far, without those of folds,
// paging and recovery.
func (c *Scorer) Figures() Figures {
	return c.report.figures("", c.Options.Prices, c.sent, c.full)
}

func eventTokens(ev transcript.Event) int {
	if ev.Kind == transcript.Call {
		return FourChars.Text(ev.Text) + FourChars.Text(ev.Tool)
	}
	return FourChars.Text(ev.Text)
}
