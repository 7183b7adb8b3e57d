package eval

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Session is a transcript made ready for replay.
type Session struct {
	Name      string
	ToolCalls int

	info     transcript.Session
	entries  []*transcript.Entry
	texts    []string      // what can be read in each entry
	requests []int         // for each model call, how many entries came before it
	steps    func() []step // likewise one for each, found on first use

	stored  *replay.Session // what a calibrated replay starts from
	history *replay.History // set in the copy that such a replay plays
}

// step is what the real reply to one model call drew on.
type step struct {
	literals []string // that the reply's calls took from the history
	thread   []string // openings of the last requests and final answers
	repeats  []repeat
	reused   []reusedLine // that the reply's edits took from the history
}

// repeat is a call that the agent had made before.
type repeat struct{ arg, folder string }

const (
	threadLength = 20
	openingChars = 200
	repeatChars  = 80
)

// NewSession takes the main agent's messages in file order, without thinking,
// images or the client's own summaries. System messages are left to the fixed prompt.
func NewSession(name string, t *source.Transcript) *Session {
	s := &Session{Name: name, info: t.Session, stored: replay.Of(t)}
	for _, e := range t.Entries {
		if e.Bookkeeping() || e.Role == transcript.System {
			continue
		}
		plain := &transcript.Entry{Role: e.Role, Reply: e.Reply, Folder: e.Folder, Time: e.Time, Digest: e.Digest}
		var text []string
		for _, ev := range e.Events {
			if ev.Kind == transcript.Thinking || ev.Kind == transcript.Other || ev.Origin == transcript.Summary {
				continue
			}
			ev.Images, ev.Documents, ev.OpaqueTokens = 0, 0, 0
			plain.Events = append(plain.Events, ev)
			s.ToolCalls += count(ev.Kind == transcript.Call)
			text = append(text, readable(ev)...)
		}
		if len(plain.Events) > 0 {
			plain.ID = plain.Events[0].ID
			s.entries, s.texts = append(s.entries, plain), append(s.texts, strings.Join(text, "\n"))
		}
	}
	s.requests = replay.Requests(s.entries)
	s.steps = sync.OnceValue(s.findSteps)
	return s
}

// under gives the session as those options replay it.
func (s *Session) under(o Options) *Session {
	if !o.Calibrated {
		return s
	}
	h := s.stored.History().Assuming(o.FixedTokens)
	if o.FixedGiven {
		h.PromptTokens = o.FixedTokens
	}
	live := &Session{Name: s.Name, ToolCalls: s.ToolCalls, info: s.info, entries: h.Entries, requests: h.Requests, history: &h}
	for _, e := range h.Entries {
		var text []string
		for _, ev := range e.Events {
			text = append(text, readable(ev)...)
		}
		live.texts = append(live.texts, strings.Join(text, "\n"))
	}
	live.steps = sync.OnceValue(live.findSteps)
	return live
}

// readable gives what a model can read in an event.
func readable(ev transcript.Event) []string {
	if ev.Kind == transcript.Call {
		return append(index.Arguments(ev.Text), clients.Describe(&ev).Arg)
	}
	return []string{ev.Text}
}

// Entries gives the history that is replayed.
func (s *Session) Entries() []*transcript.Entry { return s.entries }

// Requests gives, for each model call, how many of the entries came before it.
func (s *Session) Requests() []int { return s.requests }

func (s *Session) findSteps() (steps []step) {
	var (
		known  = map[string]int{} // the entry in which each literal first stood
		made   = map[string]bool{}
		needed map[string]bool
		thread []string
		answer string // the reply's text, while it has made no call
		asked  int    // the length of the history at the latest model call
	)
	for i, e := range s.entries {
		_, opensReply := slices.BinarySearch(s.requests, i)
		if answer != "" && (e.Role != transcript.Assistant || opensReply) {
			thread, answer = append(thread, answer), ""
		}
		if opensReply {
			steps = append(steps, step{thread: thread[max(0, len(thread)-threadLength):]})
			needed, asked = map[string]bool{}, i
		}
		for _, ev := range e.Events {
			switch {
			case ev.Origin == transcript.Typed && opening(clients.Words(ev.Text)) != "":
				thread = append(thread, opening(clients.Words(ev.Text)))
			case ev.Kind == transcript.Message && e.Role == transcript.Assistant:
				answer = opening(ev.Text)
			case ev.Kind == transcript.Call && len(steps) > 0:
				answer = ""
				now := &steps[len(steps)-1]
				for _, literal := range literals(strings.Join(index.Arguments(ev.Text), "\n")) {
					if at, ok := known[literal]; ok && at < asked && !needed[literal] {
						needed[literal], now.literals = true, append(now.literals, literal)
					}
				}
				key, action := ev.Tool+"\x00"+ev.Text, clients.Describe(&ev)
				if made[key] && action.Session == "" && action.Arg != "" && action.Class != clients.Plan {
					now.repeats = append(now.repeats, repeat{action.Arg, cmp.Or(e.Folder, s.info.Folder)})
				}
				made[key] = true
			}
		}
		for _, literal := range literals(s.texts[i]) {
			if _, ok := known[literal]; !ok {
				known[literal] = i
			}
		}
	}
	if len(steps) < len(s.requests) { // the last request has had no reply
		steps = append(steps, step{})
	}
	s.findReused(steps)
	return steps
}

func opening(text string) string { return textutil.Head(strings.TrimSpace(text), openingChars) }

// The measure has its own idea of a literal, so that the index cannot improve
// its score by changing what it counts as a name.
var (
	literalPattern = textutil.Pattern(`[A-Za-z0-9_][A-Za-z0-9_./\-]{6,118}[A-Za-z0-9_]`)
	literalSign    = textutil.Pattern(`[_./\-0-9]|[a-z][A-Z]`)
)

func literals(text string) []string {
	var found []string
	// Splitting first spares the patterns most of the text.
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 || !textutil.NameByte(byte(r)) }) {
		if len(word) < 8 {
			continue
		}
		for _, match := range literalPattern().FindAllString(word, -1) {
			if literalSign().MatchString(match) {
				found = append(found, match)
			}
		}
	}
	return found
}
