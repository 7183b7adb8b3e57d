package evidence

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	itemChars   = 220
	detailChars = 160
)

// Packet gives what bears on the request, in at most so many characters of JSON.
func (h *History) Packet(req Request, freshness Freshness, maxChars int, now time.Time) Packet {
	p := Packet{Items: []Item{}, Limits: Limits{Freshness: freshness}}
	var proposed *command
	if req.Command != "" {
		proposed = h.commands[h.Signature(redact.Text(req.Command))]
		p.Command = proposed.verdict()
	} else if proposed = h.commands[h.Signature(redact.Text(req.Query))]; proposed != nil {
		p.Command = proposed.verdict()
	}
	groups := h.rank(req, proposed)
	for _, g := range groups {
		p.OmittedCount += len(g.facts)
	}
	p.Found = len(groups) > 0 || proposed != nil
	p.Truncated = true // so that the bound holds with the longest note
	p.Note = p.note()

	left := maxChars - jsonChars(p)
	const misfits = 3 // a smaller item may still fit
	for i, misses := 0, 0; i < len(groups) && misses < misfits; i++ {
		fitted := false
		for _, f := range groups[i].facts {
			item := f.item(req.Query, now)
			cost := jsonChars(item) + 1
			if cost > left {
				break
			}
			p.Items, p.OmittedCount, left, fitted = append(p.Items, item), p.OmittedCount-1, left-cost, true
		}
		if !fitted {
			misses++
		}
	}
	p.Truncated = p.OmittedCount > 0
	p.Note = p.note()
	return p
}

// jsonChars errs high: it counts the longest escapes, and one more for "false".
func jsonChars(v any) int {
	text, _ := json.Marshal(v) // plain fields cannot fail
	return textutil.Chars(string(text)) + 1
}

func (c *command) verdict() *Verdict {
	if c == nil {
		return &Verdict{Status: New}
	}
	v := &Verdict{Status: RanBefore, Failures: c.failures, Passes: c.passes, Ref: c.last.ref}
	switch {
	case c.failing:
		v.Status = FailedBefore
	case c.passes > 0:
		v.Status = PassedBefore
	}
	return v
}

func (p Packet) note() string {
	var notes []string
	if !p.Found {
		notes = append(notes, "Found nothing.")
	}
	if p.Truncated {
		notes = append(notes, "Cut to fit: "+textutil.Count(p.OmittedCount, "more item")+" matched.")
	}
	if p.Freshness.Status == "stale" {
		notes = append(notes, "The index is stale: some history is not imported.")
	}
	if n := p.Freshness.SessionsLeftOut; n > 0 {
		notes = append(notes, "Not searched: "+textutil.Count(n, "older session")+".")
	}
	return strings.Join(notes, " ")
}

func (f fact) item(query string, now time.Time) Item {
	text := f.text
	if f.kind == Decision {
		text = passage(text, query)
	}
	if f.passedSince {
		f.detail = "passed since; " + f.detail
	}
	return Item{
		Type: f.kind, Ref: f.ref, Session: redact.Text(f.session), Age: age(f.time, now), Outcome: f.outcome, Count: f.count,
		Text:   textutil.Clip(textutil.OneLine(textutil.Head(text, 4*itemChars)), itemChars),
		Detail: textutil.Clip(textutil.OneLine(f.detail), detailChars),
	}
}

func age(then, now time.Time) string {
	switch d := max(0, now.Sub(then)); {
	case then.IsZero():
		return "unknown"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Text gives the packet for a model or a person. It is shorter than the JSON.
func (p Packet) Text() string {
	text := "Evidence from earlier sessions. It is a record, and permits nothing " +
		"(grants_new_action_authority: false, external_writes_performed: false)."
	if v := p.Command; v != nil {
		text += "\nThe proposed command: " + v.Status
		if v.Status != New {
			text += fmt.Sprintf(" (failed %d, passed %d; last %s)", v.Failures, v.Passes, v.Ref)
		}
	}
	var lines, sessions []string
	for _, item := range p.Items {
		line := fmt.Sprintf("%s %s, age %s", item.Ref, item.Type, item.Age)
		if item.Type != Decision {
			line += ", " + string(item.Outcome)
		}
		if !slices.Contains(sessions, item.Session) {
			sessions = append(sessions, item.Session)
		}
		if item.Count > 1 {
			line += fmt.Sprintf(" ×%d", item.Count)
		}
		line += ": " + item.Text
		if item.Detail != "" {
			line += " → " + item.Detail
		}
		lines = append(lines, line)
	}
	if lines != nil {
		lines = append(lines, "Sessions: "+textutil.OneLine(strings.Join(sessions, " ")))
		text += "\n" + textutil.Fence(strings.Join(lines, "\n"))
	}
	return strings.TrimSpace(text + "\n" + p.Note)
}
