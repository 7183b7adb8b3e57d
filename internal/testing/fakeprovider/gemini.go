package fakeprovider

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// The rules are Gemini 3's, whatever the model. Keys are read in camel case only.
var geminiRules = []func(*geminiRequest) error{geminiTools, geminiContents, geminiOrder, geminiSignatures}

type geminiRequest struct {
	Request  *geminiRequest  `json:"request"` // in Code Assist's envelope
	Contents []geminiContent `json:"contents"`
	Tools    []struct {
		Declarations []struct {
			Name       string          `json:"name"`
			Parameters json.RawMessage `json:"parameters"`
		} `json:"functionDeclarations"`
	} `json:"tools"`
}

func (r *geminiRequest) inner() *geminiRequest {
	if r.Request != nil {
		return r.Request
	}
	return r
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      *string         `json:"text"`
	Signature string          `json:"thoughtSignature"`
	Call      *geminiFunction `json:"functionCall"`
	Response  *geminiFunction `json:"functionResponse"`
	Inline    *struct {
		Data []byte `json:"data"`
	} `json:"inlineData"`
	File       json.RawMessage `json:"fileData"`
	Code       json.RawMessage `json:"executableCode"`
	CodeResult json.RawMessage `json:"codeExecutionResult"`
}

type geminiFunction struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args"`
	Response json.RawMessage `json:"response"`
}

func (c geminiContent) functions() (calls, responses []*geminiFunction) {
	for _, p := range c.Parts {
		if p.Call != nil {
			calls = append(calls, p.Call)
		}
		if p.Response != nil {
			responses = append(responses, p.Response)
		}
	}
	return calls, responses
}

var geminiName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}$`)

func geminiTools(r *geminiRequest) error {
	var names []string
	for _, t := range r.inner().Tools {
		for _, d := range t.Declarations {
			switch {
			case !geminiName.MatchString(d.Name):
				return invalid("Invalid function name. Must start with a letter or an underscore.")
			case slices.Contains(names, d.Name):
				return invalid("Duplicate function declaration found: %s", d.Name)
			case strings.Contains(string(d.Parameters), `"additionalProperties"`):
				return invalid(`Invalid JSON payload received. Unknown name "additionalProperties" at 'tools.function_declarations.parameters': Cannot find field.`)
			}
			names = append(names, d.Name)
		}
	}
	return nil
}

func geminiContents(r *geminiRequest) error {
	if len(r.inner().Contents) == 0 {
		return invalid("GenerateContentRequest.contents: contents is not specified")
	}
	for i, c := range r.inner().Contents {
		if c.Role != "" && c.Role != "user" && c.Role != "model" {
			return invalid("Please use a valid role: user, model.")
		}
		if len(c.Parts) == 0 {
			return invalid("GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
		}
		for j, p := range c.Parts {
			switch {
			case p.Call != nil && (p.Call.Name == "" || p.Call.Args != nil && !isObject(p.Call.Args)):
				return invalid("Invalid value at 'contents[%d].parts[%d].function_call'", i, j)
			case p.Response != nil && (p.Response.Name == "" || !isObject(p.Response.Response)):
				return invalid("Invalid value at 'contents[%d].parts[%d].function_response'", i, j)
			case p.Text == nil && p.Call == nil && p.Response == nil && p.Inline == nil && p.File == nil && p.Code == nil && p.CodeResult == nil:
				return invalid("GenerateContentRequest.contents[%d].parts[%d].data: required oneof field 'data' must have one initialized field", i, j)
			}
		}
	}
	return nil
}

// geminiOrder pairs calls and responses by their places, as it must where there are no ids.
func geminiOrder(r *geminiRequest) error {
	var open []*geminiFunction
	previous := "model"
	for _, c := range r.inner().Contents {
		calls, responses := c.functions()
		switch {
		case len(calls) > 0 && (c.Role != "model" || previous == "model"):
			return invalid("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
		case len(responses) > 0 && len(open) == 0:
			return invalid("Please ensure that function response turn comes immediately after a function call turn.")
		case !slices.EqualFunc(open, responses, func(call, response *geminiFunction) bool {
			return call.Name == response.Name && (call.ID == "" || response.ID == "" || call.ID == response.ID)
		}):
			return invalid("Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.")
		}
		open, previous = calls, c.Role
	}
	if previous == "model" {
		return invalid("Please ensure that multiturn requests end with a user role or a function response.")
	}
	return nil
}

// signCall gives the signature of a call to a tool. SDKs need it to be base64.
func signCall(name string) string {
	return base64.StdEncoding.EncodeToString([]byte(issued + seal(name)))
}

// geminiSignatures wants one on the first call of each content since the user last spoke.
func geminiSignatures(r *geminiRequest) error {
	current := true
	for i, c := range slices.Backward(r.inner().Contents) {
		calls, responses := c.functions()
		current = current && (c.Role == "model" || len(responses) > 0)
		for _, p := range c.Parts {
			decoded, _ := base64.StdEncoding.DecodeString(p.Signature)
			if strings.HasPrefix(string(decoded), issued) && (p.Call == nil || p.Signature != signCall(p.Call.Name)) {
				return invalid("Corrupted thought signature.")
			}
			if current && p.Call != nil && p.Call == calls[0] && p.Signature == "" {
				return invalid("Function call `%s` in the %d. content block is missing a thought_signature.", p.Call.Name, i)
			}
		}
	}
	return nil
}
