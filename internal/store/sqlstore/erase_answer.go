package sqlstore

import (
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
// name an erased ref, and then those that name these.
func (x *erasure) takeAnswers() error {
	if len(x.refs) == 0 {
		return nil
	}
	answers, remains, err := x.survey()
	for done := 0; err == nil && done < len(x.refs); {
		named := map[holder][]transcript.ID{}
		for _, ref := range x.refs[done:] {
			for _, a := range answers[ref] {
				named[a.in] = append(named[a.in], a.id)
			}
		}
		done = len(x.refs)
		for in, ids := range named {
			if err := x.takeEvents(in, ids); err != nil {
				return err
			}
		}
	}
	gone, sessions := map[transcript.Ref]bool{}, map[string]bool{}
	for _, ref := range x.refs {
		gone[ref] = true
	}
	for ref, session := range remains {
		if !gone[ref] {
			sessions[session] = true
		}
	}
	x.taken.Remains = slices.Sorted(maps.Keys(sessions))
	return err
}

// survey reads all that the owner still has. It gives the answers by the refs
// that they name, and the session of each event that repeats an erased text.
func (x *erasure) survey() (answers map[transcript.Ref][]answer, remains map[transcript.Ref]string, err error) {
	answers, remains = map[transcript.Ref][]answer{}, map[transcript.Ref]string{}
	asked := map[transcript.ID][]transcript.Ref{} // by recall calls; a result may not name the ref that was read
	named := doomed{texts: []string{readable(x.text)}}
	err = x.eachPage(`SELECT e.number, s.number, s.id, e.body, `+eventColumns+eventTables+`JOIN sessions s ON s.number = e.session
		WHERE s.owner = ? AND e.number > ? AND e.body IS NOT NULL ORDER BY e.number LIMIT ?`, x.owner, 0, func(r *Row) {
		in, body, ev := holder{r.Int64(), r.String()}, r.Int64(), r.event()
		injected := ev.Origin == transcript.Injected
		// Sessions share short texts and their client's directives as a matter of course.
		shared := x.bodies[body] && (ev.Text == x.text || x.text == "" && !injected && len(ev.Text) >= leastQuotedBytes)
		if shared || x.text != "" && named.quotedIn(ev.Text, leastQuotedBytes) {
			remains[ev.Ref] = in.id
		}
		switch {
		case ev.Kind == transcript.Call && (clients.ClassOf(ev.Tool) == clients.Recall || strings.Contains(ev.Text, "unelide read")):
			asked[ev.ID] = refsIn(strings.ToLower(ev.Text))
		case ev.Kind == transcript.Result || ev.Origin == transcript.Command || injected:
			read, recalled := asked[ev.Call]
			for _, ref := range append(refsIn(ev.Text), read...) {
				answers[ref] = append(answers[ref], answer{in, ev.ID})
				if recalled && clients.ClassOf(ev.Tool) == clients.Recall {
					answers[ref] = append(answers[ref], answer{in, ev.Call}) // a query has words of what it finds
				}
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return answers, remains, x.eachPage(`SELECT r.number, s.number, s.id, r.packed FROM records r JOIN sessions s ON s.number = r.session
		WHERE s.owner = ? AND r.number > ? ORDER BY r.number LIMIT ?`, x.owner, 0, func(r *Row) {
		in := holder{r.Int64(), r.String()}
		for _, ref := range refsIn(r.unpacked()) {
			answers[ref] = append(answers[ref], answer{in: in})
		}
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
