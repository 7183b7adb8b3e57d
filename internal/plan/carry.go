package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// How a fold keeps what is in force
//
// A client says many things once and never learns that we folded. The ledger
// lists those standing items, and the task in hand. A fold carries each one that
// is in force by pinning the entry in which it came, its carrier, so the item
// keeps its bytes, its role and its place: what came inside a result stays inside
// that result, after its call. The rest of a carrier is trimmed to a ref.
//
// The items share a bound and claim it by rank. One that does not fit is named
// after the marker, with its ref.

const (
	standingShare = 0.5  // of the room that the head and the pins leave
	spareShare    = 0.10 // of that room, for the items from rankReadable on
	namesTokens   = 120  // stay free to name the items that have no room
	// Carriers leave the rest of a message limit free, or every request would fold.
	carrierMessageShare = 0.66
)

// rank is an item's claim on the bound. The lowest goes first.
type rank int

const (
	rankSetting rank = iota
	rankTask
	rankDirective
	rankMaterial
	rankContext
	rankReadable // a skill that the agent read for itself, and not the latest
	rankEarlier  // still in force, but loaded for a task that is over
	rankNone     // the index has all that matters of it
)

func (l *ledger) rank(item standing) rank {
	at := max(item.at, l.wanted[item.key])
	switch item.class {
	case setting:
		return rankSetting
	case directive:
		return rankDirective
	case context:
		return rankContext
	case request:
		if l.isInHand(item.at) {
			return rankTask
		}
		// The index cannot show as the user's what a tool may have written.
		if item.authority != ofTool {
			return rankNone
		}
	case material:
		if at >= l.start && item.label == clients.SkillFileLabel && item.name != l.skillFile {
			return rankReadable
		}
		if at >= l.start {
			return rankMaterial
		}
		isPlan := strings.HasSuffix(item.label, "plan")
		if !strings.Contains(item.label, "skill") && (!isPlan || at < l.lastStart) {
			return rankNone
		}
	case hearsay:
	}
	return rankEarlier
}

// A load is a shape while carriers are added to it.
type load struct {
	*draft
	shape
	whole map[int]bool       // the pins that it started with, which are never trimmed
	kept  map[int][]standing // by carrier
	costs map[int]int        // the tokens of each carrier
}

// carry adds to a shape the items in force that lie in its folded range, in at
// most that many tokens.
func (d *draft) carry(s shape, tokens int) shape {
	p, l := d.path, &d.path.ledger
	l.catchUp(p)
	ld := load{draft: d, shape: s, whole: map[int]bool{}, kept: map[int][]standing{}, costs: map[int]int{}}
	for _, i := range s.pins {
		ld.whole[i] = true
	}
	items := slices.DeleteFunc(l.inForce(p, s.head), func(item standing) bool {
		return item.at < s.head || item.at >= s.cut || l.rank(item) == rankNone || ld.whole[item.at]
	})
	slices.SortStableFunc(items, func(a, b standing) int {
		return cmp.Or(cmp.Compare(l.rank(a), l.rank(b)), cmp.Compare(max(b.at, l.wanted[b.key]), max(a.at, l.wanted[a.key])))
	})

	messages := len(p.entries)
	if d.MaxMessages > 0 {
		messages = share(d.MaxMessages, carrierMessageShare) - d.messages(s)
	}
	spare := share(d.free(s), spareShare)
	for _, item := range items {
		room := tokens
		if l.rank(item) >= rankReadable {
			room = min(tokens, spare)
		}
		usedTokens, usedMessages, ok := ld.add(item, room, messages)
		if !ok {
			s.unshown = append(s.unshown, item)
			continue
		}
		tokens, messages = tokens-usedTokens, messages-usedMessages
		if l.rank(item) >= rankReadable {
			spare -= usedTokens
		}
	}

	s.carriers = slices.Sorted(maps.Keys(ld.costs))
	s.pins = slices.Sorted(slices.Values(slices.Concat(s.pins, s.carriers)))
	s.trims = map[transcript.ID]transcript.Trim{}
	for _, i := range s.carriers {
		maps.Copy(s.trims, d.trimsOf(i, ld.kept[i]))
	}
	return s
}

// add carries an item, unless that takes more tokens or messages than are left.
func (ld *load) add(item standing, tokensLeft, messagesLeft int) (tokens, messages int, ok bool) {
	p := ld.path
	const mostBytesPerToken = 16 // so a text that is far too long need not be counted
	if item.to-item.from > mostBytesPerToken*max(0, tokensLeft) {
		return 0, 0, false
	}
	kept := append(slices.Clone(ld.kept[item.at]), item)
	costs := map[int]int{item.at: ld.tokensIn(shape{trims: ld.trimsOf(item.at, kept)}, item.at)}
	for _, i := range ld.companions(item.at) {
		if _, known := ld.costs[i]; !known && i != item.at && !ld.whole[i] && i >= ld.head && i < ld.cut {
			costs[i] = ld.tokensIn(shape{trims: ld.trimsOf(i, nil)}, i)
		}
	}
	for i, cost := range costs {
		before, known := ld.costs[i]
		tokens += cost - before
		if !known && p.entries[i].Role != transcript.System {
			messages += p.turns(i)
		}
	}
	if tokens > max(0, tokensLeft) || messages > max(0, messagesLeft) {
		return 0, 0, false
	}
	ld.kept[item.at] = kept
	maps.Copy(ld.costs, costs)
	return tokens, messages, true
}

// companions gives the entries without which a view that shows entry i is not valid.
func (ld *load) companions(i int) []int {
	p := ld.path
	entries := p.exchange(i)
	first, last := entries[0], entries[len(entries)-1]
	if p.entries[first].Role != transcript.Assistant {
		return entries
	}
	if first > p.request {
		for _, thought := range openingThought(ld.draft, first) {
			entries = append(entries, p.exchange(thought)...)
		}
	}
	// A provider would merge a reply without calls into the next one in view.
	if e := p.entries[last]; e.Role == transcript.Assistant && last+1 < len(p.entries) {
		entries = append(entries, p.exchange(last+1)...)
	}
	return entries
}

// exchange gives the reply and results that entry i is one of, or else i alone.
func (p *Path) exchange(i int) (entries []int) {
	if !inExchange(p.entries[i]) {
		return []int{i}
	}
	for j, end := p.iterationStart(i), p.iterationEnd(i); j < end; j++ {
		if inExchange(p.entries[j]) {
			entries = append(entries, j)
		}
	}
	return entries
}

// until gives the shape with an earlier cut. Carriers after it are in view anyway.
func (d *draft) until(s shape, cut int) shape {
	earlier := d.shapeAt(s.head, cut)
	earlier.trims = map[transcript.ID]transcript.Trim{}
	for _, i := range s.carriers {
		if _, whole := slices.BinarySearch(earlier.pins, i); whole || i >= cut {
			continue
		}
		earlier.carriers = append(earlier.carriers, i)
		for _, ev := range d.path.entries[i].Events {
			if trim, ok := s.trims[ev.ID]; ok {
				earlier.trims[ev.ID] = trim
			}
		}
	}
	// What was pinned for the later cut's sake may hold an item too.
	for _, i := range s.pins {
		if i < cut {
			earlier.pins = append(earlier.pins, i)
		}
	}
	slices.Sort(earlier.pins)
	earlier.pins = slices.Compact(earlier.pins)
	earlier.unshown = slices.DeleteFunc(slices.Clone(s.unshown), func(item standing) bool { return item.at >= cut })
	return earlier
}

// indexPins gives the pins that the index need not tell of. A carrier is shown
// only in part, and a short request is clearer in its place in the thread.
func (d *draft) indexPins(s shape) []int {
	return slices.DeleteFunc(slices.Clone(s.pins), func(i int) bool {
		_, carrier := slices.BinarySearch(s.carriers, i)
		return carrier && !slices.ContainsFunc(d.path.entries[i].Events, func(ev transcript.Event) bool {
			spoken := ev.Origin == transcript.Typed || ev.Kind == transcript.Message && isAnswer(d.path.entries[i])
			return spoken && len(ev.Text) > substantialChars && len(s.trims[ev.ID].Cuts) == 0
		})
	})
}

func isAnswer(e *transcript.Entry) bool {
	return e.Role == transcript.Assistant && !has(e, transcript.Call)
}

const carriedSentence = "\nSome of those turns are repeated after this message, in their order, for what they hold that is still in force. " +
	"The work that followed them is omitted."

const unshownLead = "\nStill in force, with no room to repeat them; read one before work that it bears on: "

func isStandingNote(line string) bool {
	return line == carriedSentence || strings.HasPrefix(line, unshownLead)
}

// standingNote follows the marker. It says why old turns are in view, and names
// the items that are not, in at most that many tokens.
func (d *draft) standingNote(s shape, tokens int) (note string) {
	if len(s.carriers) > 0 && d.path.Count(carriedSentence) <= tokens {
		note = carriedSentence
	}
	const mostNamed = 24
	for n := min(len(s.unshown), mostNamed); len(s.unshown) > 0 && n >= 0; n-- {
		names := d.nameUnshown(s.unshown, n)
		for _, text := range []string{note + names, names} {
			if d.path.Count(text) <= tokens {
				return text
			}
		}
	}
	return note
}

// nameUnshown names the first n items, and gives the range of the others.
func (d *draft) nameUnshown(items []standing, n int) string {
	var names []string
	for _, item := range items[:n] {
		names = append(names, strings.Join(strings.Fields(item.label+" "+plainName(item.name)+" "+string(d.path.refOf(item))), " "))
	}
	if rest := items[n:]; len(rest) > 0 {
		byPlace := func(a, b standing) int { return a.at - b.at }
		names = append(names, fmt.Sprintf("%d more, from %s to %s",
			len(rest), d.path.refOf(slices.MinFunc(rest, byPlace)), d.path.refOf(slices.MaxFunc(rest, byPlace))))
	}
	return unshownLead + strings.Join(slices.Compact(names), "; ") + "."
}

func (p *Path) refOf(item standing) transcript.Ref { return p.entries[item.at].Events[item.event].Ref }

var namePattern = textutil.Pattern(`^[\pL\pN_./:\\@-]{1,80}$`)

// plainName lets through only what cannot be a sentence or a secret, since it
// stands outside the fence.
func plainName(name string) string {
	if !namePattern().MatchString(name) || redact.Text(name) != name {
		return ""
	}
	return name
}

// placeSystem moves each pinned system message that needs a reply down to the
// next reply in view, since its own may have folded.
func (d *draft) placeSystem(view transcript.View) transcript.View {
	if !slices.ContainsFunc(d.shape.pins, func(i int) bool { return needsReply(d.path.entries[i]) }) {
		return view
	}
	placed := make(transcript.View, 0, len(view))
	var held transcript.View
	release := func() {
		if len(held) == 0 {
			return
		}
		if last := placed[len(placed)-1]; last.Entry == nil || last.Entry.Role != transcript.Assistant {
			placed, held = append(placed, held...), nil
		}
	}
	for _, it := range view {
		switch {
		case it.Entry == nil:
		case needsReply(it.Entry) && it.Position >= d.shape.head && it.Position < d.shape.cut:
			it.Moved = true
			held = append(held, it)
			continue
		case it.Entry.Role == transcript.System || it.Entry.Role == transcript.Assistant && d.path.nodes[it.Position].startsIteration:
			release()
		}
		placed = append(placed, it)
	}
	release()
	return placed
}

func needsReply(e *transcript.Entry) bool {
	return e.Role == transcript.System && e.Rules.SystemNeedsReply
}
