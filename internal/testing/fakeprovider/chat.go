package fakeprovider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxChatTools  = 128
	maxChatCallID = 40
)

var chatRules = []func(*chatRequest) error{chatTools, chatMessages, chatPairing}

// chatParts gives the types of part that each role's content may hold.
var chatParts = map[string][]string{
	"system":    {"text"},
	"developer": {"text"},
	"user":      {"text", "image_url", "input_audio", "file"},
	"assistant": {"text", "refusal"},
	"tool":      {"text"},
}

func missingParameter(path string) error { return invalid("Missing required parameter: '%s'.", path) }

func emptyArray(path string) error {
	return invalid("Invalid '%s': empty array. Expected an array with minimum length 1.", path)
}

func checkName(path, name string) error {
	if !namePattern.MatchString(name) {
		return invalid("Invalid '%s': string does not match pattern. Expected a string that matches the pattern '%s'.", path, namePattern)
	}
	return nil
}

func checkLength(path, s string, limit int) error {
	if s == "" {
		return invalid("Invalid '%s': empty string. Expected a string with minimum length 1.", path)
	}
	if len(s) > limit {
		return tooLong(path, limit, len(s))
	}
	return nil
}

func tooLong(path string, limit, got int) error {
	return invalid("Invalid '%s': string too long. Expected a string with maximum length %d, but got a string with length %d instead.", path, limit, got)
}

func checkParts(path string, parts []part, types []string) error {
	for i, p := range parts {
		if !slices.Contains(types, p.Type) {
			return invalid("Invalid value: '%s' at '%s[%d].type'. Supported values are: '%s'.", p.Type, path, i, strings.Join(types, "', '"))
		}
		if strings.HasSuffix(p.Type, "text") && p.Text == nil {
			return missingParameter(fmt.Sprintf("%s[%d].text", path, i))
		}
	}
	return nil
}

func (c chatCall) checkName(path string) error {
	switch c.Type {
	case "function":
		return checkName(path+".function.name", c.Function.Name)
	case "custom":
		return checkName(path+".custom.name", c.Custom.Name)
	}
	return missingParameter(path + ".type")
}

func chatTools(r *chatRequest) error {
	if len(r.Tools) > maxChatTools {
		return invalid("Invalid 'tools': array too long. Expected an array with maximum length %d.", maxChatTools)
	}
	for i, t := range r.Tools {
		if err := t.checkName(fmt.Sprintf("tools[%d]", i)); err != nil {
			return err
		}
	}
	return nil
}

func chatMessages(r *chatRequest) error {
	if len(r.Messages) == 0 {
		return emptyArray("messages")
	}
	for i, m := range r.Messages {
		if err := m.check(fmt.Sprintf("messages[%d]", i)); err != nil {
			return err
		}
	}
	return nil
}

func (m chatMessage) check(path string) error {
	types, known := chatParts[m.Role]
	switch {
	case !known:
		return invalid("Invalid value: '%s' at '%s.role'. Supported values are: 'system', 'assistant', 'user', 'tool', and 'developer'.", m.Role, path)
	case m.ToolCalls != nil && m.Role != "assistant":
		return invalid("Unknown parameter: '%s.tool_calls'.", path)
	case m.ToolCalls != nil && len(m.ToolCalls) == 0:
		return emptyArray(path + ".tool_calls")
	case m.Content.absent() && m.ToolCalls == nil && m.Refusal == nil:
		return invalid("Invalid value for '%s.content': expected a string, got null.", path)
	case m.Content.Parts != nil && len(m.Content.Parts) == 0:
		return emptyArray(path + ".content")
	case m.Role == "tool" && m.ToolCallID == nil:
		return missingParameter(path + ".tool_call_id")
	}
	for i, c := range m.ToolCalls {
		path := fmt.Sprintf("%s.tool_calls[%d]", path, i)
		if err := cmp.Or(checkLength(path+".id", c.ID, maxChatCallID), c.checkName(path)); err != nil {
			return err
		}
		if c.Type == "function" && c.Function.Arguments == nil {
			return missingParameter(path + ".function.arguments")
		}
	}
	return checkParts(path+".content", m.Content.Parts, types)
}

// chatPairing requires that calls are directly followed by one result each.
func chatPairing(r *chatRequest) error {
	var open []string
	for i, m := range r.Messages {
		if m.Role == "tool" {
			at := slices.Index(open, *m.ToolCallID)
			if at < 0 {
				return invalid("Invalid parameter 'messages[%d]': messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.", i)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, c := range m.ToolCalls {
			if slices.Contains(open, c.ID) {
				return invalid("Invalid parameter 'messages[%d]': Duplicate value for 'tool_call_id' of '%s'.", i, c.ID)
			}
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: %s", strings.Join(open, ", "))
	}
	return nil
}
