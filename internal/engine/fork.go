package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// A client that compacts and then forks starts a new session from its summary alone.
// The session that it came from becomes its parent, which lets recall reach the
// history behind the summary: see [recall.Reader.Conversation].

// adopt gives a session that opens with these entries the parent that it was forked
// from, if any, and that parent's repository where it states none.
func (x *Exchange) adopt(ctx context.Context, session *transcript.Session, opening []*transcript.Entry) {
	// An application's users must not reach each other's sessions by pasting a summary.
	if x.anonymous || !clients.IsAgent(x.id.Agent) {
		return
	}
	parent := cmp.Or(session.Parent, x.id.ForkOf)
	if parent == "" {
		parent = x.summarizer(ctx, opening)
	}
	if parent == "" || parent == x.id.Session {
		return
	}
	from, err := x.engine.store.Session(ctx, x.id.Owner, parent)
	if err != nil {
		return // the fork is of use without it
	}
	session.Parent = parent
	if session.Folder == "" {
		session.Folder, session.Repo = from.Folder, cmp.Or(session.Repo, from.Repo)
		session.Branch, session.Revision = from.Branch, from.Revision
	}
}

// summarizer finds the session whose model wrote the summary that opening starts from, or gives "".
func (x *Exchange) summarizer(ctx context.Context, opening []*transcript.Entry) string {
	const (
		phraseWords = 12
		candidates  = 5
		leastBytes  = 200 // fewer could be in two summaries by chance
	)
	summary := openingSummary(opening)
	lines := strings.Split(summary, "\n")
	// The client puts words of its own before and after the model's, so the phrase is from the middle.
	middle := slices.MaxFunc(lines[len(lines)/3:len(lines)*2/3+1], func(a, b string) int { return len(a) - len(b) })
	words := strings.Fields(strings.ReplaceAll(middle, `"`, " "))
	if len(words) == 0 {
		return ""
	}
	// The summary was a final answer, which may still be in its session's queue.
	waiting, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, q := range x.engine.cache.queues() {
		_ = q.wait(waiting) // at worst the search misses it
	}
	phrase := `"` + textutil.Head(strings.Join(words[:min(len(words), phraseWords)], " "), 200) + `"`
	matches, err := x.engine.store.Search(ctx, store.Scope{Owner: x.id.Owner, All: true},
		store.Query{Text: phrase, Role: transcript.Assistant, Limit: candidates})
	if err != nil {
		return ""
	}
	best, most := "", max(leastBytes, len(summary)/4)
	for _, found := range matches.Found {
		shared := 0
		for _, line := range lines {
			if strings.Contains(found.Text, strings.TrimSpace(line)) {
				shared += len(line)
			}
		}
		if shared > most {
			best, most = found.Session, shared
		}
	}
	return best
}

// openingSummary gives the client's summary that precedes the first reply, or "".
func openingSummary(entries []*transcript.Entry) string {
	for _, e := range entries {
		if e.Role == transcript.Assistant {
			break
		}
		for _, ev := range e.Events {
			if ev.Origin == transcript.Summary {
				return ev.Text
			}
		}
	}
	return ""
}
