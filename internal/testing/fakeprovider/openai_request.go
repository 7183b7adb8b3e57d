package fakeprovider

import "encoding/json"

// A part is a piece of a message's content, in both of OpenAI's APIs.
type part struct {
	Type string  `json:"type"`
	Text *string `json:"text"`
}

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []chatCall    `json:"tools"`
}

type chatMessage struct {
	Role       string        `json:"role"`
	Content    content[part] `json:"content"`
	Refusal    *string       `json:"refusal"`
	ToolCalls  []chatCall    `json:"tool_calls"`
	ToolCallID *string       `json:"tool_call_id"`
}

// A chatCall is a call or, without ID and Arguments, a tool's declaration.
type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string  `json:"name"`
		Arguments *string `json:"arguments"`
	} `json:"function"`
	Custom struct {
		Name string `json:"name"`
	} `json:"custom"`
}

type responsesRequest struct {
	Model              string           `json:"model"`
	Input              content[item]    `json:"input"`
	Tools              []item           `json:"tools"`
	Reasoning          reasoningOptions `json:"reasoning"`
	Store              *bool            `json:"store"`
	PreviousResponseID string           `json:"previous_response_id"`
	Conversation       *json.RawMessage `json:"conversation"`
}

type reasoningOptions struct {
	Effort string `json:"effort"`
}

func (o reasoningOptions) thinks() bool { return o.Effort != "" && o.Effort != "none" }

// An item is an element of a Responses request's input or tools.
type item struct {
	Type             string          `json:"type"`
	ID               string          `json:"id"`
	Role             string          `json:"role"`
	Content          content[part]   `json:"content"`
	CallID           *string         `json:"call_id"`
	Name             string          `json:"name"`
	Arguments        json.RawMessage `json:"arguments"` // a string only in a function_call
	Input            json.RawMessage `json:"input"`
	Output           json.RawMessage `json:"output"`
	Summary          []part          `json:"summary"`
	EncryptedContent string          `json:"encrypted_content"`
}

func (it item) isMessage() bool { return it.Type == "message" || it.Type == "" && it.Role != "" }

// holdsState reports whether the provider knows items that the request does not show.
func (r *responsesRequest) holdsState() bool {
	for _, it := range r.Input.Parts {
		if it.Type == "item_reference" {
			return true
		}
	}
	return r.PreviousResponseID != "" || r.Conversation != nil
}
