package fakeprovider

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type anthropicRequest struct {
	Model        string             `json:"model"`
	MaxTokens    *int               `json:"max_tokens"`
	System       content[block]     `json:"system"`
	Tools        []anthropicTool    `json:"tools"`
	Messages     []anthropicMessage `json:"messages"`
	CacheControl *cacheControl      `json:"cache_control"`
	Thinking     struct {
		Type string `json:"type"`
	} `json:"thinking"`

	turns []turn // Messages, as the provider reads them
}

type anthropicTool struct {
	Type         string          `json:"type"`
	Name         string          `json:"name"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl *cacheControl   `json:"cache_control"`
}

type anthropicMessage struct {
	Role         string                     `json:"role"`
	Content      content[block]             `json:"content"`
	OutputConfig map[string]json.RawMessage `json:"output_config"`
}

func (m anthropicMessage) empty() bool {
	return len(m.Content.Parts) == 0 && (m.Content.Text == nil || *m.Content.Text == "")
}

// onlySets reports whether the message only changes the effort. It may stand anywhere.
func (m anthropicMessage) onlySets(model string) bool {
	return m.Role == "system" && m.empty() && len(m.OutputConfig) > 0 && parseClaude(model).allowsSystemMessages()
}

type cacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl"`
}

type block struct {
	Type         string          `json:"type"`
	Text         *string         `json:"text"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Input        json.RawMessage `json:"input"`
	ToolUseID    string          `json:"tool_use_id"`
	Content      json.RawMessage `json:"content"` // its shape depends on Type
	Source       json.RawMessage `json:"source"`
	Thinking     *string         `json:"thinking"`
	Signature    string          `json:"signature"`
	Data         string          `json:"data"`
	CacheControl *cacheControl   `json:"cache_control"`

	path  string  // where it stands, as errors name it
	inner []block // a tool_result's list of blocks
}

func (b block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

func (b block) isServerCall() bool { return b.Type == "server_tool_use" || b.Type == "mcp_tool_use" }

func (b block) isServerResult() bool { return strings.HasSuffix(b.Type, "_tool_result") }

// A turn is a run of messages of one role, which the provider merges.
type turn struct {
	index  int // of its first message
	role   string
	blocks []block
}

// anthropicTurns merges the messages into turns, for the rules after it.
func anthropicTurns(r *anthropicRequest) error {
	if err := locate(r.System.Parts, "system"); err != nil {
		return err
	}
	for i, m := range r.Messages {
		if m.onlySets(r.Model) {
			continue
		}
		blocks := m.Content.Parts
		if text := m.Content.Text; text != nil && *text != "" {
			blocks = []block{{Type: "text", Text: text}}
		}
		if err := locate(blocks, fmt.Sprintf("messages.%d.content", i)); err != nil {
			return err
		}
		if len(r.turns) == 0 || r.turns[len(r.turns)-1].role != m.Role {
			r.turns = append(r.turns, turn{index: i, role: m.Role})
		}
		last := &r.turns[len(r.turns)-1]
		last.blocks = append(last.blocks, blocks...)
	}
	return nil
}

// locate gives each block its path, and each tool_result its inner blocks.
func locate(blocks []block, path string) error {
	for i := range blocks {
		b := &blocks[i]
		b.path = path + "." + strconv.Itoa(i)
		if b.Type != "tool_result" || b.Content == nil {
			continue
		}
		var c content[block]
		if err := c.UnmarshalJSON(b.Content); err != nil {
			return invalid("%s.content: %v", b.path, err)
		}
		b.inner = c.Parts
		if err := locate(b.inner, b.path+".content"); err != nil {
			return err
		}
	}
	return nil
}

// allBlocks lists the blocks of the system prompt and the messages, inner ones
// included, in the order that they are cached.
func (r *anthropicRequest) allBlocks() []block {
	all := append([]block(nil), r.System.Parts...)
	for _, t := range r.turns {
		for _, b := range t.blocks {
			all = append(append(all, b.inner...), b)
		}
	}
	return all
}

// A claude is a model's family and version, such as {"opus", 48} for Opus 4.8.
type claude struct {
	family  string
	version int
}

var (
	familyPattern  = regexp.MustCompile(`opus|sonnet|haiku|fable|mythos`)
	versionPattern = regexp.MustCompile(`-(\d)(?:[-.](\d))?(?:\D|$)`)
)

// parseClaude reads a model id. One that it does not know is taken for the newest.
func parseClaude(model string) claude {
	c := claude{familyPattern.FindString(model), 99}
	if m := versionPattern.FindStringSubmatch(model); m != nil && c.family != "" {
		major, _ := strconv.Atoi(m[1])
		minor, _ := strconv.Atoi(m[2])
		c.version = 10*major + minor
	}
	return c
}

func (c claude) allowsPrefill() bool { return c.version < 46 }

func (c claude) allowsSystemMessages() bool {
	return c.version >= 55 || c.family == "fable" || c.family == "mythos" || c.family == "opus" && c.version >= 48
}
