package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Level says how much a finding matters.
type Level string

// The levels, the gravest first.
const (
	Problem Level = "problem" // something does not work
	Warning Level = "warning" // it works, and costs more or keeps less than it should
	Note    Level = "note"
)

// Finding is something to know, with what to do about it.
type Finding struct {
	Level  Level  `json:"level"`
	Code   string `json:"code"` // stable, for scripts
	Text   string `json:"text"`
	Advice string `json:"advice"`
}

const (
	// Smaller sizes get no finding, since any short conversation is mostly prompt.
	notableTokens   = 20_000
	notableRequests = 5
)

// sizeFindings judges what is in the context now.
func (h History) sizeFindings() []Finding {
	var found []Finding
	if i := slices.IndexFunc(h.Largest, func(r Result) bool { return r.Oversized }); i >= 0 {
		r := h.Largest[i]
		found = append(found, Finding{
			Warning, "oversized-results",
			fmt.Sprintf("%s would go whole into the next compaction. The largest is %s, with %s.",
				textutil.Count(h.Retention.Oversized, "oversized result"), r.Ref, textutil.Count(r.Chars, "character")),
			h.spillAdvice(r.Tool),
		})
	}
	if n := h.Retention.LargeDisplays; n > 0 {
		found = append(found, Finding{
			Note, "large-display-copies",
			fmt.Sprintf("For %s the client keeps a display copy of over twice the tool's budget. That costs memory and disk, but no tokens.",
				textutil.Count(n, "result")),
			"If the client grows slow, start a new session, and have tools write long output to a file.",
		})
	}
	for _, p := range h.Breakdown {
		if p.Tokens < notableTokens {
			continue
		}
		size := fmt.Sprintf("%s tokens, %s of the context", textutil.Number(p.Tokens), percent(p.Tokens, h.Tokens))
		switch {
		case p.Kind == Tools:
			found = append(found, Finding{Note, "large-tools", "Tool definitions take " + size + ", and no fold can shrink them.",
				"Turn off the MCP servers and tools that this work does not need."})
		case p.Kind == Unseen:
			found = append(found, Finding{Note, "large-prompt", "The system prompt and tools take " + size + ", and no fold can shrink them.",
				"Turn off the MCP servers that this work does not need, and move what is seldom needed into files."})
		case p.Kind == Prompt:
			found = append(found, Finding{Note, "large-prompt", "The system prompt takes " + size + ", and no fold can shrink it.",
				"Move what is seldom needed into files that the agent reads on demand."})
		case p.Kind == Results && p.Tokens > h.Tokens/2 && h.Retention.Oversized == 0:
			found = append(found, Finding{Note, "dominant-tool", p.Name + " take " + size + ".", h.spillAdvice(p.Tool)})
		}
	}
	return found
}

func (h History) spillAdvice(tool string) string {
	if h.Budget == 0 {
		return "Start the agent with " + runCommand(h.Agent) + ", which shows a large result as a preview and keeps the whole. " +
			"Or have the tool print less."
	}
	if tool != "" {
		tool = clients.Canonical(tool) + "="
	}
	return "Spill sooner with `--spill " + tool + "CHARS`, or have the tool print less. A result that was sent stays until the next fold."
}

// proxyFindings judges the requests that went through us.
func (h History) proxyFindings(rows []transcript.Request) []Finding {
	var found []Finding
	last := rows[len(rows)-1]
	terms := last.Terms()
	if terms.Shadow {
		found = append(found, Finding{Note, "shadow", "The last request went in shadow mode: this view was planned, but the full history was sent.",
			"Drop `--shadow` to send the view."})
	} else if h.Compactions > 0 {
		found = append(found, compactingFinding(h.Agent, h.Session, h.Compactions))
	}
	if terms.Budget > 0 && last.ViewTokens > terms.Budget && !terms.Fallback {
		found = append(found, Finding{
			Warning, "over-budget",
			fmt.Sprintf("The last view took %s tokens of a budget of %s: the prompt, tools and pinned messages leave too little room.",
				textutil.Number(last.ViewTokens), textutil.Number(terms.Budget)),
			"Raise `--budget`, or turn off tools that this work does not need.",
		})
	}
	fallbacks := 0
	for _, row := range rows {
		if row.Terms().Fallback {
			fallbacks++
		}
	}
	if fallbacks > 0 {
		found = append(found, Finding{
			Warning, "fallbacks",
			textutil.Count(fallbacks, "request") + " went out without the planned view, because the provider refused it or the store failed.",
			"The proxy's warnings give the cause. If it is a refusal, report it as a bug, with this report.",
		})
	}
	if n := len(h.Folds); n >= notableRequests && len(rows) < n*notableRequests {
		found = append(found, Finding{
			Warning, "frequent-folds",
			fmt.Sprintf("There were %d folds in %s, and each one starts the cache anew.", n, textutil.Count(len(rows), "request")),
			"Raise `--budget` or `--max-messages`, so that a window lasts longer.",
		})
	}
	return slices.Concat(found, rewriteFindings(h.Agent, rows), h.Cache.findings())
}

// breakAdvice has no entry for the causes that have findings of their own, or
// that are the price of working as intended.
var breakAdvice = map[Cause]struct{ code, because, advice string }{
	ModelChanged:  {"cache-model", "the model changed", "Each model has its own cache. Change it between tasks, or give the other model a sub-agent."},
	ToolsChanged:  {"cache-tools", "the tool definitions changed", "Connect MCP servers before the first message, and keep the tools and their order fixed."},
	PromptChanged: {"cache-prompt", "the system prompt changed", "Keep the time, the Git status and whatever else changes out of it: put them in a message."},
	Rewound: {"cache-rewind", "earlier messages were changed or taken back",
		"That is the price of a rewind or an edit. If you made none, turn off the client's clearing of old results."},
	Idle: {"cache-idle", "the session sat idle for over 5 minutes", "If you often pause, turn on the provider's longer-lived cache in your client."},
	Unexplained: {"cache-unexplained", "the provider missed, with no change that we can see",
		"Keep the thinking settings fixed, and have any gateway send a session to one provider and account."},
}

func (c *Cache) findings() []Finding {
	if c.CachedTokens == 0 && c.Requests >= notableRequests && c.InputTokens >= notableTokens && len(c.Breaks) < c.Requests/2 {
		return []Finding{{
			Warning, "no-cache", fmt.Sprintf("The provider reported no cached tokens in %d requests.", c.Requests),
			"Turn on prompt caching in the client, and check that the provider and any gateway support it.",
		}}
	}
	var found []Finding
	for _, t := range c.Tallies() {
		if a, ok := breakAdvice[t.Cause]; ok {
			level := Note
			if len(t.Requests) > 1 && t.Tokens >= notableTokens {
				level = Warning
			}
			found = append(found, Finding{level, a.code, fmt.Sprintf("The cache broke %s because %s, and %s were paid for again.",
				times(len(t.Requests)), a.because, textutil.Count(t.Tokens, "token")), a.advice})
		}
	}
	return found
}

func compactingFinding(agent, session string, n int) Finding {
	return Finding{
		Warning, "client-compacting",
		fmt.Sprintf("The client compacted session %s %s behind the proxy, so its summary took the place of the index.", session, times(n)),
		"Set `--budget` well below the size at which " + cmp.Or(programs[agent].Name, "the client") + " compacts, or turn its automatic compaction off, " +
			"and leave /compact alone. The earlier turns are still in the store.",
	}
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return textutil.Count(n, "time")
}

// percent never rounds something to nothing.
func percent(part, whole int) string {
	if part > 0 && 200*part < whole {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(1, whole)))
}
