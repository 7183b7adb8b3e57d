package fakeprovider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var documentName = regexp.MustCompile(`^[A-Za-z0-9()\[\]-]+( [A-Za-z0-9()\[\]-]+)*$`)

// checkConverse is Check for Bedrock's Converse.
func checkConverse(body []byte) error {
	m, err := converseMessages(body, false)
	if err != nil {
		return err
	}
	return check(m.json(), anthropicRules)
}

// checkConverseRoles applies the rules of the models whose roles must alternate, or
// whose results must have a message to themselves.
func (s *Server) checkConverseRoles(r *Request, sent []byte) error {
	if !strings.Contains(r.Path, "/converse") {
		return nil
	}
	roles := gjson.GetBytes(sent, "messages.#.role").Array()
	for i := 1; i < len(roles) && s.config.Alternate; i++ {
		if roles[i].Str == roles[i-1].Str {
			return invalid("A conversation must alternate between user and assistant roles.")
		}
	}
	// Where neighbours are merged, each text is reported as the message that it was.
	var split []Message
	for i, m := range gjson.GetBytes(sent, "messages").Array() {
		whole := r.Messages[i]
		if whole.Role != "user" {
			split = append(split, whole)
			continue
		}
		if len(whole.Results) > 0 && len(m.Get("content.#.text").Array()) > 0 && s.config.Dialect == "mistral" {
			return invalid("messages.%d.content: Conversation blocks and tool result blocks cannot be provided in the same turn.", i)
		}
		if len(whole.Results) > 0 {
			split = append(split, Message{Role: whole.Role, Results: whole.Results})
		}
		for _, text := range m.Get("content.#.text").Array() {
			split = append(split, Message{Role: whole.Role, Text: text.Str})
		}
	}
	r.Messages = split
	return nil
}

// A translation turns Converse's blocks into Anthropic's, and keeps the first fault.
type translation struct {
	err       error
	usesTools bool
	documents map[string]bool
}

func (t *translation) fail(format string, args ...any) {
	t.err = cmp.Or(t.err, invalid(format, args...))
}

func converseMessages(body []byte, _ bool) (members, error) {
	if _, err := parse[struct{}](body); err != nil {
		return nil, err
	}
	t, request := translation{documents: map[string]bool{}}, gjson.ParseBytes(body).Map()
	m := members{"max_tokens": json.RawMessage(cmp.Or(request["inferenceConfig"].Get("maxTokens").Raw, "4096"))}
	for key, value := range request["additionalModelRequestFields"].Map() {
		m[key] = json.RawMessage(value.Raw)
	}
	for _, key := range []string{"model", "stream", "tools", "max_tokens"} {
		if request[key].Exists() {
			t.fail("extraneous key [%s] is not permitted", key)
		}
	}
	var messages []string
	for i, message := range request["messages"].Array() {
		content := t.blocks(message.Get("content"), fmt.Sprintf("messages.%d.content", i))
		messages = append(messages, fmt.Sprintf(`{"role":%q,"content":%s}`, message.Get("role").Str, content))
	}
	m["messages"] = json.RawMessage("[" + strings.Join(messages, ",") + "]")
	if request["system"].Exists() {
		m["system"] = json.RawMessage(t.blocks(request["system"], "system"))
	}
	if tools := request["toolConfig"]; tools.Exists() {
		m["tools"] = json.RawMessage(t.blocks(tools.Get("tools"), "toolConfig.tools"))
	} else if t.usesTools {
		t.fail("The toolConfig field must be defined when using toolUse and toolResult content blocks.")
	}
	return m, t.err
}

func (t *translation) blocks(list gjson.Result, path string) string {
	if !list.IsArray() || len(list.Array()) == 0 && !strings.HasSuffix(path, "toolResult.content") {
		t.fail("The field at %s is empty. Add a ContentBlock object to the content field and try again.", path)
	}
	var blocks []string
	for i, block := range list.Array() {
		at, union := fmt.Sprintf("%s.%d", path, i), block.Map()
		if len(union) != 1 {
			t.fail("ContentBlock object at %s must set one of the following keys: text, image, toolUse, toolResult, document, cachePoint.", at)
		}
		for kind, value := range union {
			switch last := len(blocks) - 1; {
			case kind != "cachePoint":
				blocks = append(blocks, t.block(kind, value, at))
			case last < 0 || value.Get("type").Str != "default":
				t.fail("%s: There is nothing available to cache. Please remove the invalid cache point and try again.", at)
			default:
				blocks[last] = strings.TrimSuffix(blocks[last], "}") + fmt.Sprintf(`,"cache_control":{"type":"ephemeral","ttl":%q}}`, value.Get("ttl").Str)
			}
		}
	}
	return "[" + strings.Join(blocks, ",") + "]"
}

func (t *translation) block(kind string, v gjson.Result, at string) string {
	raw := func(path string) string { return cmp.Or(v.Get(path).Raw, "null") }
	if len(v.Get("toolUseId").Str) > 64 {
		t.fail("Value at '%s.toolUseId' failed to satisfy constraint: Member must have length less than or equal to 64", at)
	}
	switch kind {
	case "text":
		return `{"type":"text","text":` + v.Raw + `}`
	case "json":
		return string(jsonf(`{"type":"text","text":%s}`, v.Raw))
	case "toolSpec":
		return `{"name":` + raw("name") + `,"input_schema":` + raw("inputSchema.json") + `}`
	case "toolUse":
		t.usesTools = true
		return `{"type":"tool_use","id":` + raw("toolUseId") + `,"name":` + raw("name") + `,"input":` + raw("input") + `}`
	case "toolResult":
		t.usesTools = true
		return fmt.Sprintf(`{"type":"tool_result","tool_use_id":%s,"is_error":%t,"content":%s}`,
			raw("toolUseId"), v.Get("status").Str == "error", t.blocks(v.Get("content"), at+".toolResult.content"))
	case "reasoningContent":
		if v.Get("redactedContent").Exists() {
			return `{"type":"redacted_thinking","data":` + raw("redactedContent") + `}`
		}
		return `{"type":"thinking","thinking":` + raw("reasoningText.text") + `,"signature":` + raw("reasoningText.signature") + `}`
	case "document":
		name := v.Get("name").Str
		if t.documents[name] || !documentName.MatchString(name) {
			t.fail("%s: Messages can't contain duplicate document names, and a name can only contain alphanumeric characters, single spaces, hyphens, parentheses and square brackets.", at)
		}
		t.documents[name] = true
		fallthrough
	case "image":
		if !v.Get("format").Exists() {
			t.fail("Value null at '%s.format' failed to satisfy constraint: Member must not be null", at)
		}
		return `{"type":"` + kind + `","source":` + raw("source") + `}`
	}
	t.fail("ContentBlock object at %s has the unknown key %s", at, kind)
	return "{}"
}
