package fakeprovider

import (
	"slices"
	"strings"
)

func anthropicSystemMessages(r *anthropicRequest) error {
	for i, t := range r.turns {
		if t.role != "system" {
			continue
		}
		switch {
		case !parseClaude(r.Model).allowsSystemMessages():
			return invalid(`messages.%d: Unexpected role "system". The Messages API accepts a top-level `+"`system`"+` parameter`, t.index)
		case i == 0 || r.turns[i-1].role != "user" && !r.turns[i-1].last().isServerResult():
			return invalid("messages.%d: role 'system' must follow a 'user' message or a server tool result", t.index)
		case i+1 < len(r.turns) && r.turns[i+1].role != "assistant":
			return invalid("messages.%d: role 'system' must precede an 'assistant' message or end the array", t.index)
		}
	}
	return nil
}

func (t turn) last() block {
	if len(t.blocks) == 0 {
		return block{}
	}
	return t.blocks[len(t.blocks)-1]
}

// anthropicResults requires that each result answers a call of the turn before, once.
func anthropicResults(r *anthropicRequest) error {
	var answered map[string]bool // by the previous turn's call ids
	for _, t := range r.turns {
		calls := map[string]bool{}
		for _, b := range t.blocks {
			switch b.Type {
			case "tool_use":
				calls[b.ID] = false
			case "tool_result":
				done, called := answered[b.ToolUseID]
				if !called {
					return invalid("%s: unexpected `tool_use_id` found in `tool_result` blocks: %s. Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", b.path, b.ToolUseID)
				}
				if done {
					return invalid("%s: each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", b.path, b.ToolUseID)
				}
				answered[b.ToolUseID] = true
			}
		}
		answered = calls
	}
	return nil
}

// anthropicCalls requires that each call is answered at the start of the next turn.
func anthropicCalls(r *anthropicRequest) error {
	for i, t := range r.turns {
		answered := map[string]bool{}
		if i+1 < len(r.turns) {
			for _, b := range r.turns[i+1].blocks {
				if b.Type != "tool_result" {
					break
				}
				answered[b.ToolUseID] = true
			}
		}
		var open []string
		for _, b := range t.blocks {
			if b.Type == "tool_use" && !answered[b.ID] {
				open = append(open, b.ID)
			}
		}
		if len(open) > 0 {
			return invalid("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. Each `tool_use` block must have a corresponding `tool_result` block in the next message.", t.index, strings.Join(open, ", "))
		}
	}
	return nil
}

func anthropicIDs(r *anthropicRequest) error {
	seen := map[string]bool{}
	for _, b := range r.allBlocks() {
		if b.Type != "tool_use" && !b.isServerCall() {
			continue
		}
		if seen[b.ID] {
			return invalid("%s: `tool_use` ids must be unique", b.path)
		}
		seen[b.ID] = true
	}
	return nil
}

// anthropicServerTools pairs the provider's own calls with their results. One
// may stay open only while the client does nothing but answer its own calls.
func anthropicServerTools(r *anthropicRequest) error {
	var open []block
	for _, t := range r.turns {
		for _, b := range t.blocks {
			switch {
			case b.isServerCall():
				open = append(open, b)
			case b.isServerResult():
				i := slices.IndexFunc(open, func(call block) bool { return call.ID == b.ToolUseID })
				if i < 0 {
					return invalid("%s: unexpected `tool_use_id` found in `%s` blocks: %s", b.path, b.Type, b.ToolUseID)
				}
				open = slices.Delete(open, i, i+1)
			case len(open) > 0 && t.role != "assistant" && b.Type != "tool_result":
				call := open[0]
				return invalid("%s: `%s` tool use with id `%s` was found without a corresponding `%[2]s_tool_result` block", call.path, call.Name, call.ID)
			}
		}
	}
	for _, call := range open {
		if call.Type == "server_tool_use" && !slices.ContainsFunc(r.Tools, func(t anthropicTool) bool { return strings.HasSuffix(call.Name, t.Name) && t.Name != "" }) {
			return invalid("%s: `%s` tool use is still open, but no `%[2]s` tool was provided", call.path, call.Name)
		}
	}
	return nil
}

func anthropicPrefill(r *anthropicRequest) error {
	t := r.turns[len(r.turns)-1]
	// A paused turn is sent back as it came.
	last := t.last()
	paused := last.isServerCall() || last.isServerResult() || last.Type == "compaction"
	switch {
	case t.role != "assistant" || paused || r.Model == "":
		return nil
	case !parseClaude(r.Model).allowsPrefill():
		return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
	case last.Type == "text" && strings.TrimRight(*last.Text, " \t\r\n") != *last.Text:
		return invalid("messages: final assistant content cannot end with trailing whitespace")
	}
	return nil
}

// anthropicThinking requires, in manual mode, that the open tool loop starts
// with thinking. The provider may instead turn thinking off without a word,
// which no test would notice.
func anthropicThinking(r *anthropicRequest) error {
	if r.Thinking.Type != "enabled" {
		return nil
	}
	var first *block
	for _, t := range r.turns {
		switch {
		case len(t.blocks) == 0:
		case t.role == "user" && t.blocks[0].Type != "tool_result":
			first = nil
		case t.role == "assistant" && first == nil:
			first = &t.blocks[0]
		}
	}
	if first != nil && !first.isThinking() && first.Type != "compaction" {
		return invalid("%s.type: Expected `thinking` or `redacted_thinking`, but found `%s`. When `thinking` is enabled, a final `assistant` message must start with a thinking block.", first.path, first.Type)
	}
	return nil
}
