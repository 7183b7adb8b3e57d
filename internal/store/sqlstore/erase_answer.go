package sqlstore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// answer is an event that draws on another, or with no id a record that does.
type answer struct {
	in holder
	id transcript.ID
}

// repeat is an event that has some of the erased text.
type repeat struct {
	answer
	quotes  bool // it holds all of a named text that is too long to be there by chance
	caption bool // it is the named event's caption and no more
}

// ownerScan is what the survey has found in all of an owner's sessions.
type ownerScan struct {
	lastEvent int64
	records   map[int64]bool                     // that were read
	answers   map[transcript.Ref][]answer        // by the refs that they name
	asked     map[transcript.ID][]transcript.Ref // by recall calls; a result may not name the ref that was read
	repeats   map[transcript.Ref]repeat
	refs      map[transcript.ID]transcript.Ref // of the answers
}

// refsIn finds the refs that a text names.
func refsIn(text string) (refs []transcript.Ref) {
	for {
		at := strings.Index(text, "r-")
		if at < 0 {
			return refs
		}
		rest := strings.TrimLeft(text[at+2:], "0123456789abcdefghijklmnopqrstuvwxyz")
		if ref, ok := transcript.ParseRef(text[at : len(text)-len(rest)]); ok {
			refs = append(refs, ref)
		}
		text = text[at+2:]
	}
}

// takeAnswers erases, in all the owner's sessions, the recall and evidence that
// name an erased ref, and then those that name these. Before that it erases the
// named event's quotations in its relatives.
func (x *erasure) takeAnswers() error {
	if len(x.refs) == 0 {
		return nil
	}
	if err := x.survey(); err != nil {
		return err
	}
	named, err := x.quotations()
	if err != nil {
		return err
	}
	for done := 0; done < len(x.refs); clear(named) {
		for ; done < len(x.refs); done++ {
			for _, a := range x.surveyed.answers[x.refs[done]] {
				if a.id.IsZero() && done >= x.checked[a.in] || !a.id.IsZero() && !x.gone[x.surveyed.refs[a.id]] {
					named[a.in] = append(named[a.in], a.id)
				}
			}
		}
		for _, in := range slices.SortedFunc(maps.Keys(named), func(a, b holder) int { return cmp.Compare(a.number, b.number) }) {
			if err := x.takeEvents(in, named[in]); err != nil {
				return err
			}
		}
	}
	sessions := map[string]bool{}
	for ref, r := range x.surveyed.repeats {
		if !x.gone[ref] {
			sessions[r.in.id] = true
		}
	}
	x.taken.Remains = slices.Sorted(maps.Keys(sessions))
	return nil
}

// quotations gives the events that quote the named one in its relatives. The same
// caption on another picture is no quotation.
func (x *erasure) quotations() (quoting map[holder][]transcript.ID, err error) {
	quoting = map[holder][]transcript.ID{}
	for ref, r := range x.surveyed.repeats {
		if !r.quotes || x.gone[ref] || !slices.Contains(x.relatives, r.in.id) {
			continue
		}
		spared := false
		if r.caption {
			spared, err = x.pictured(r.in, r.id)
		}
		if err != nil {
			return nil, err
		}
		if !spared {
			quoting[r.in] = append(quoting[r.in], r.id)
		}
	}
	return quoting, nil
}

// survey reads what the owner has gained since the scan last did.
func (x *erasure) survey() error {
	found, named := &x.surveyed, quotable{readable(x.text)}
	err := x.eachPage(`SELECT e.number, e.number, s.number, s.id, e.body, `+eventColumns+eventTables+`JOIN sessions s ON s.number = e.session
		WHERE s.owner = ? AND e.number > ? AND e.body IS NOT NULL ORDER BY e.number LIMIT ?`, x.owner, found.lastEvent, func(r *Row) {
		found.lastEvent = r.Int64()
		in, body, ev := holder{r.Int64(), r.String()}, r.Int64(), x.readEvent(r)
		injected := ev.Origin == transcript.Injected
		// Sessions share short texts and their client's directives as a matter of course.
		shared := x.bodies[body] && (ev.Text == x.text || x.text == "" && !injected && len(ev.Text) >= leastQuotedBytes)
		if quotes := named.quotedIn(ev.Text, leastQuotedBytes); quotes || shared {
			found.repeats[ev.Ref] = repeat{answer{in, ev.ID}, quotes, x.media && readable(ev.Text) == named[0]}
		}
		switch {
		case ev.Kind == transcript.Call && (clients.ClassOf(ev.Tool) == clients.Recall || strings.Contains(ev.Text, "unelide read")):
			found.asked[ev.ID], found.refs[ev.ID] = refsIn(strings.ToLower(ev.Text)), ev.Ref
		case ev.Kind == transcript.Result || ev.Origin == transcript.Command || injected:
			read, recalled := found.asked[ev.Call]
			for _, ref := range append(refsIn(ev.Text), read...) {
				found.answers[ref], found.refs[ev.ID] = append(found.answers[ref], answer{in, ev.ID}), ev.Ref
				if recalled && clients.ClassOf(ev.Tool) == clients.Recall {
					found.answers[ref] = append(found.answers[ref], answer{in, ev.Call}) // a query has words of what it finds
				}
			}
		}
	})
	if err != nil {
		return err
	}
	// Unlike events, the records of different sessions may commit out of order.
	return x.Query(`SELECT r.number, s.number, s.id FROM records r JOIN sessions s ON s.number = r.session WHERE s.owner = ?`,
		[]any{x.owner}, func(r *Row) error {
			number, in := r.Int64(), holder{r.Int64(), r.String()}
			if found.records[number] {
				return nil
			}
			found.records[number] = true
			return x.Query(`SELECT packed FROM records WHERE number = ?`, []any{number}, func(r *Row) error {
				for _, ref := range refsIn(x.readText(r)) {
					found.answers[ref] = append(found.answers[ref], answer{in: in})
				}
				return nil
			})
		})
}

// eachPage runs a query of an owner's or session's number, the last key and a limit
// until it gives no more rows. The key is its first column, which visit does not see.
func (c *conn) eachPage(sql string, of, after int64, visit func(*Row)) error {
	for before := after - 1; after != before; {
		before = after
		err := c.Query(sql, []any{of, after, batchEntries}, func(r *Row) error {
			after = r.Int64()
			visit(r)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
