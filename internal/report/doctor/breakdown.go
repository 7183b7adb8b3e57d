package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// Kind says what a part of the context holds.
type Kind string

// The kinds, in the order of a breakdown.
const (
	Unseen    Kind = "unseen" // the prompt and tools that only a transcript's usage tells of
	Prompt    Kind = "system"
	Tools     Kind = "tools"
	Index     Kind = "index" // a fold's text, and whatever else we put between messages
	User      Kind = "user"
	Injected  Kind = "injected"
	Summary   Kind = "summary"
	Assistant Kind = "assistant"
	Thinking  Kind = "thinking"
	Calls     Kind = "calls"
	Results   Kind = "results"
)

var fixedParts = []Part{
	{Kind: Unseen, Name: "prompt and tools, by the usage"},
	{Kind: Prompt, Name: "system prompt"}, {Kind: Tools, Name: "tool definitions"}, {Kind: Index, Name: "index"},
	{Kind: User, Name: "user"}, {Kind: Injected, Name: "client's notices"}, {Kind: Summary, Name: "client's summary"},
	{Kind: Assistant, Name: "assistant"}, {Kind: Thinking, Name: "thinking"}, {Kind: Calls, Name: "tool calls"},
}

// Part is one share of the context. None is empty.
type Part struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`           // for people, such as "Bash results"
	Tool   string `json:"tool,omitempty"` // of Results
	Tokens int    `json:"tokens"`
	Count  int    `json:"count"` // of events
}

func total(parts []Part) (tokens int) {
	for _, p := range parts {
		tokens += p.Tokens
	}
	return tokens
}

func (c contents) breakdown(view transcript.View) []Part {
	type key struct {
		kind Kind
		tool string
	}
	sums := map[key]Part{}
	add := func(k key, tokens int) {
		if p := sums[k]; tokens > 0 {
			sums[k] = Part{Tokens: p.Tokens + tokens, Count: p.Count + 1}
		}
	}
	count := c.calibration.Counter()
	add(key{kind: Unseen}, c.unseen)
	add(key{kind: Prompt}, count.Text(c.prompt))
	add(key{kind: Tools}, count.Text(c.tools))
	for _, it := range view {
		if it.Entry == nil {
			add(key{kind: Index}, count.Message+count.Text(it.Record.Text))
			continue
		}
		for i := range it.Entry.Events {
			ev := &it.Entry.Events[i]
			switch kind := kindOf(it.Entry.Role, ev); {
			case kind == Thinking && it.DropThinking:
			case kind == Prompt && c.prompt != "" && strings.Contains(c.prompt, ev.Text): // both imported and proxied
			case kind == Results:
				add(key{kind, ev.Tool}, eventTokens(count, it, i))
			default:
				add(key{kind: kind}, eventTokens(count, it, i))
			}
		}
	}

	parts := []Part{}
	for _, p := range fixedParts {
		if sum, ok := sums[key{kind: p.Kind}]; ok {
			p.Tokens, p.Count = sum.Tokens, sum.Count
			parts = append(parts, p)
		}
	}
	fixed := len(parts)
	for k, p := range sums {
		if k.kind == Results {
			p.Kind, p.Tool = Results, label(k.tool)
			p.Name = cmp.Or(p.Tool, "unpaired") + " results"
			parts = append(parts, p)
		}
	}
	slices.SortFunc(parts[fixed:], func(a, b Part) int { return cmp.Or(b.Tokens-a.Tokens, strings.Compare(a.Tool, b.Tool)) })
	return parts
}

func kindOf(role transcript.Role, ev *transcript.Event) Kind {
	switch {
	case ev.Kind == transcript.Result:
		return Results
	case ev.Kind == transcript.Call:
		return Calls
	case ev.Kind == transcript.Thinking:
		return Thinking
	case ev.Origin == transcript.Summary:
		return Summary
	case role == transcript.System:
		return Prompt
	case role == transcript.Assistant:
		return Assistant
	case ev.Origin == transcript.Injected:
		return Injected
	}
	return User
}

// eventTokens estimates event i of an item as the view shows it.
func eventTokens(count plan.Counter, it transcript.Item, i int) int {
	shown := it.Entry.Events[i]
	if text, swapped := it.Text(i); swapped {
		shown.Text, shown.OpaqueTokens = text, 0
	}
	// Asking the planner keeps the report in step with the budget.
	path := plan.NewPath(count)
	path.Append(&transcript.Entry{Events: []transcript.Event{shown}})
	return path.Tokens()
}
