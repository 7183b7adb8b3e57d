package fakeprovider

import (
	"slices"
	"strings"
)

var anthropicRules = []func(*anthropicRequest) error{
	anthropicTurns, anthropicEnvelope, anthropicTools, anthropicBlocks, anthropicBreakpoints,
	anthropicIDs, anthropicSystemMessages, anthropicResults, anthropicCalls, anthropicServerTools,
	anthropicPrefill, anthropicThinking,
}

func anthropicEnvelope(r *anthropicRequest) error {
	if len(r.turns) == 0 {
		return invalid("messages: at least one message is required")
	}
	if r.MaxTokens != nil && *r.MaxTokens < 0 {
		return invalid("max_tokens: Input should be greater than or equal to 0")
	}
	for i, m := range r.Messages {
		switch {
		case m.Role != "user" && m.Role != "assistant" && m.Role != "system":
			return invalid("messages.%d.role: Unexpected role %q", i, m.Role)
		case m.Content.absent():
			return invalid("messages.%d.content: Field required", i)
		case m.empty() && !m.onlySets(r.Model) && (m.Role != "assistant" || i < len(r.Messages)-1):
			return invalid("messages.%d: all messages must have non-empty content except for the optional final assistant message", i)
		}
	}
	if first := r.turns[0]; first.role != "user" && (len(first.blocks) == 0 || first.blocks[0].Type != "compaction") {
		return invalid(`messages: first message must use the "user" role`)
	}
	return nil
}

func anthropicTools(r *anthropicRequest) error {
	seen := map[string]bool{}
	for i, t := range r.Tools {
		custom := t.Type == "" || t.Type == "custom"
		switch {
		case !custom && t.Name == "": // a toolset
			continue
		case !namePattern.MatchString(t.Name):
			return invalid("tools.%d.custom.name: String should match pattern '%s'", i, namePattern)
		case custom && !isObject(t.InputSchema):
			return invalid("tools.%d.custom.input_schema: Field required", i)
		case seen[t.Name]:
			return invalid("tools: Tool names must be unique.")
		}
		seen[t.Name] = true
	}
	return nil
}

// blockRoles gives the role whose messages may hold each type of block, or ""
// for any.
var blockRoles = map[string]string{
	"text": "", "document": "", "compaction": "", "search_result": "", "container_upload": "",
	"image": "user", "tool_result": "user",
	"tool_use": "assistant", "server_tool_use": "assistant", "mcp_tool_use": "assistant",
	"thinking": "assistant", "redacted_thinking": "assistant", "fallback": "assistant",
	"tool_addition": "system", "tool_removal": "system",
}

var resultBlocks = []string{"text", "image", "document", "search_result", "tool_reference"}

func anthropicBlocks(r *anthropicRequest) error {
	for _, b := range r.System.Parts {
		if b.Type != "text" {
			return invalid("%s.type: Input should be 'text'", b.path)
		}
	}
	for _, t := range r.turns {
		for _, b := range t.blocks {
			role, known := blockRoles[b.Type]
			if b.isServerResult() {
				role, known = "assistant", true
			}
			if !known {
				return unknownTag(b)
			}
			if role != "" && role != t.role {
				return invalid("%s: `%s` blocks can only be in `%s` messages", b.path, b.Type, role)
			}
			for _, inner := range b.inner {
				if !slices.Contains(resultBlocks, inner.Type) {
					return unknownTag(inner)
				}
			}
		}
	}
	for _, b := range r.allBlocks() {
		if err := blockFields(b); err != nil {
			return err
		}
	}
	return nil
}

func unknownTag(b block) error {
	return invalid("%s: Input tag '%s' found using 'type' does not match any of the expected tags", b.path, b.Type)
}

func blockFields(b block) error {
	var missing string
	switch b.Type {
	case "text":
		switch {
		case b.Text == nil:
			missing = "text"
		case *b.Text == "":
			return invalid("%s: text content blocks must be non-empty", b.path)
		case strings.TrimSpace(*b.Text) == "":
			return invalid("%s: text content blocks must contain non-whitespace text", b.path)
		}
	case "tool_use":
		switch {
		case !idPattern.MatchString(b.ID):
			return invalid("%s.tool_use.id: String should match pattern '%s'", b.path, idPattern)
		case !namePattern.MatchString(b.Name):
			return invalid("%s.tool_use.name: String should match pattern '%s'", b.path, namePattern)
		case !isObject(b.Input):
			return invalid("%s.tool_use.input: Input should be a valid dictionary", b.path)
		}
	case "thinking":
		if b.Thinking == nil {
			missing = "thinking"
		} else if b.Signature == "" {
			return invalid("%s: Invalid `signature` in `thinking` block", b.path)
		}
	case "redacted_thinking":
		if b.Data == "" {
			missing = "data"
		}
	case "image", "document":
		if !isObject(b.Source) {
			missing = "source"
		}
	}
	if missing != "" {
		return invalid("%s.%s.%s: Field required", b.path, b.Type, missing)
	}
	return nil
}

func anthropicBreakpoints(r *anthropicRequest) error {
	var marks []*cacheControl
	for _, t := range r.Tools {
		marks = append(marks, t.CacheControl)
	}
	for _, b := range r.allBlocks() {
		if b.isThinking() && b.CacheControl != nil {
			return invalid("%s.%s.cache_control: Extra inputs are not permitted", b.path, b.Type)
		}
		marks = append(marks, b.CacheControl)
	}
	marks = slices.DeleteFunc(append(marks, r.CacheControl), func(c *cacheControl) bool { return c == nil })
	if len(marks) > 4 {
		return invalid("A maximum of 4 blocks with cache_control may be provided. Found %d.", len(marks))
	}
	for i, c := range marks {
		switch {
		case c.Type != "ephemeral":
			return invalid("cache_control.type: Input should be 'ephemeral'")
		case c.TTL != "" && c.TTL != "5m" && c.TTL != "1h":
			return invalid("cache_control.ttl: Input should be '5m' or '1h'")
		case c.TTL == "1h" && i > 0 && marks[i-1].TTL != "1h":
			return invalid("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
		}
	}
	return nil
}
