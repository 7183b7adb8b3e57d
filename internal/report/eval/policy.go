package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Policy is a way to keep history inside a budget.
type Policy string

// The policies. All but Full go through the real planner, with its pins and spills.
const (
	Full    Policy = "full"
	Sliding Policy = "sliding"
	Masking Policy = "masking"
	Status  Policy = "status"
	Marker  Policy = "marker"
	Index   Policy = "index"
)

// Policies lists them in the order of the report.
var Policies = []Policy{Full, Sliding, Masking, Status, Marker, Index}

// Title names the policy for a person.
func (p Policy) Title() string {
	switch p {
	case Full:
		return "full history"
	case Sliding:
		return "sliding window"
	case Masking:
		return "masked results"
	case Status:
		return "status lines"
	}
	return string(p)
}

// HasRecall reports whether the policy comes with tools that read the log.
func (p Policy) HasRecall() bool { return p == Marker || p == Index }

// FourChars counts as the published figures do, whatever the model.
var FourChars = plan.Counter{Text: func(s string) int { return (textutil.Chars(s) + 3) / 4 }}

// setup gives the terms under which a replay of the session follows the policy.
func (s *Session) setup(p Policy, o Options) replay.Setup {
	settings := o.Settings
	settings.Mode = plan.Marker
	switch p {
	case Full:
		settings.Budget, settings.MaxMessages, settings.Spill = math.MaxInt32, 0, plan.Spill{Chars: plan.Off}
	case Sliding:
		settings.Policy = sliding{}
	case Masking:
		settings.Policy = masking{}
	case Status:
		settings.Policy = status{}
	case Index:
		settings.Mode = plan.Index
	}
	setup := replay.Setup{Settings: settings, Counter: FourChars, FixedTokens: o.FixedTokens}
	if s.history != nil {
		setup = s.history.Setup(settings)
	}
	if !p.HasRecall() {
		setup.Reach, setup.OurTokens = plan.ByAsking, 0
	}
	return setup
}

// sends gives the size of the policy's request, and its cached part.
func (p Policy) sends(r replay.Request) (tokens, cached int) {
	if p == Full {
		return r.FullTokens, r.FullCached
	}
	return r.Tokens, r.Row.Usage.CacheRead
}

// sliding cuts only as much as the budget demands.
type sliding struct{ plan.Deep }

func (sliding) FoldAt(room int, _ plan.Moment) int { return room }

func (sliding) Keep(free, markerTokens int) int { return free - markerTokens }

// masking slides too, and hides each result once it is ten replies old.
type masking struct{ sliding }

func (masking) Rewrite(path *plan.Path) (records []transcript.Record) {
	const keptReplies, placeholder = 10, "[old result omitted]"
	replies := path.Replies()
	oldestKept := len(replies) - keptReplies
	if oldestKept < 1 {
		return nil
	}
	for _, e := range path.Entries()[replies[oldestKept-1]:replies[oldestKept]] {
		for _, ev := range e.Events {
			if ev.Kind == transcript.Result && len(ev.Text) > len(placeholder) {
				records = append(records, transcript.Record{
					Anchor: e.ID, Kind: transcript.SpillRecord, Text: placeholder, Detail: transcript.Detail{Target: ev.ID},
				})
			}
		}
	}
	return records
}

// status gives the index's room to one line for each folded call.
type status struct{ plan.Deep }

func (status) Sections(plan.Mode) []plan.Section {
	section := plan.IndexSection()
	section.Name, section.Render = "status lines", statusLines
	return []plan.Section{section}
}

// statusLines says of each folded call that it ran, keeping the newest that fit.
func statusLines(f *plan.Folding, tokens int) string {
	var lines []string
	left := 4 * tokens
	for _, e := range slices.Backward(f.Entries()) {
		for _, ev := range slices.Backward(e.Events) {
			if ev.Kind != transcript.Result {
				continue
			}
			line := fmt.Sprintf("\n[%s: %s]", ev.Tool, ev.Outcome)
			left -= len(line)
			if left >= 0 {
				lines = append(lines, line)
			}
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

// LastView replays the session and gives the view of its last model call.
func (s *Session) LastView(policy Policy, o Options) plan.Plan {
	var last plan.Plan
	for _, request := range replay.Play(s.entries, s.requests, s.setup(policy, o)) {
		last = request.Plan
	}
	return last
}
