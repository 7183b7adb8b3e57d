package fakeprovider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxResponsesCallID = 64
	maxResponsesOutput = 10_485_760
)

var responsesRules = []func(*responsesRequest) error{responsesEnvelope, responsesItems, responsesPairing, responsesReasoning}

var (
	inputParts = []string{"input_text", "input_image", "input_file", "input_audio"}

	// responsesParts gives the types of part that each role's content may hold.
	responsesParts = map[string][]string{
		"system": inputParts, "developer": inputParts, "user": inputParts,
		"assistant": {"output_text", "refusal"},
	}

	// clientCalls gives, for each type of call that the client must answer, what
	// errors call it. The answer's type adds "_output".
	clientCalls = map[string]string{
		"function_call": "function call", "custom_tool_call": "custom tool call", "computer_call": "computer call",
		"apply_patch_call": "apply patch call",
	}
)

func responsesEnvelope(r *responsesRequest) error {
	if r.PreviousResponseID != "" && r.Conversation != nil {
		return invalid("Mutually exclusive parameters: ensure you are only providing one of 'previous_response_id' or 'conversation'.")
	}
	if r.Input.Text == nil && len(r.Input.Parts) == 0 && !r.holdsState() {
		return missingParameter("input")
	}
	for i, t := range r.Tools {
		if t.Type == "" {
			return missingParameter(fmt.Sprintf("tools[%d].type", i))
		}
		if t.Type == "function" || t.Type == "custom" {
			if err := checkName(fmt.Sprintf("tools[%d].name", i), t.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func responsesItems(r *responsesRequest) error {
	seen := map[string]bool{}
	for i, it := range r.Input.Parts {
		if it.ID != "" && seen[it.ID] {
			return invalid("Duplicate item found with id %s. Remove duplicate items from your input and try again.", it.ID)
		}
		seen[it.ID] = true
		if err := it.check(fmt.Sprintf("input[%d]", i)); err != nil {
			return err
		}
	}
	return nil
}

// check leaves the types that it does not know alone: hosted tools add new ones often.
func (it item) check(path string) error {
	switch {
	case it.isMessage():
		types, known := responsesParts[it.Role]
		if !known {
			return invalid("Invalid value: '%s' at '%s.role'. Supported values are: 'assistant', 'system', 'developer', and 'user'.", it.Role, path)
		}
		if it.Content.absent() {
			return missingParameter(path + ".content")
		}
		return checkParts(path+".content", it.Content.Parts, types)
	case it.Type == "" && it.ID == "":
		return missingParameter(path + ".type")
	case it.Type == "reasoning" && it.Summary == nil:
		return missingParameter(path + ".summary")
	case it.Type == "compaction" && it.EncryptedContent == "":
		return missingParameter(path + ".encrypted_content")
	case clientCalls[it.Type] != "" && it.CallID == nil:
		return missingParameter(path + ".call_id")
	case it.Type == "function_call":
		return cmp.Or(checkString(path+".arguments", it.Arguments), it.checkCall(path))
	case it.Type == "custom_tool_call":
		return cmp.Or(checkString(path+".input", it.Input), it.checkCall(path))
	case it.Type == "function_call_output", it.Type == "custom_tool_call_output":
		return checkOutput(path+".output", it.Output)
	}
	return nil
}

func (it item) checkCall(path string) error {
	return cmp.Or(checkLength(path+".call_id", *it.CallID, maxResponsesCallID), checkName(path+".name", it.Name))
}

func checkString(path string, raw json.RawMessage) error {
	if len(raw) == 0 || raw[0] != '"' {
		return invalid("Invalid type for '%s': expected a string.", path)
	}
	return nil
}

func checkOutput(path string, raw json.RawMessage) error {
	var output content[part]
	if len(raw) == 0 || output.UnmarshalJSON(raw) != nil || output.absent() {
		return invalid("Invalid type for '%s': expected one of a string or array of objects.", path)
	}
	if output.Text != nil {
		if n := utf8.RuneCountInString(*output.Text); n > maxResponsesOutput {
			return tooLong(path, maxResponsesOutput, n)
		}
	}
	return checkParts(path, output.Parts, inputParts)
}

// responsesPairing requires an output after each call, and a call before each
// output that names one. They need not be neighbours.
func responsesPairing(r *responsesRequest) error {
	type call struct{ kind, id string }
	open := map[call]int{}
	stateful := r.holdsState()
	for _, it := range r.Input.Parts {
		kind, isOutput := strings.CutSuffix(it.Type, "_output")
		if clientCalls[kind] == "" || it.CallID == nil {
			continue
		}
		switch c := (call{kind, *it.CallID}); {
		case !isOutput:
			open[c]++
		case open[c] > 0:
			open[c]--
		case !stateful:
			return invalid("No tool call found for %s output with call_id %s.", clientCalls[kind], c.id)
		}
	}
	for _, it := range r.Input.Parts {
		if clientCalls[it.Type] != "" && open[call{it.Type, *it.CallID}] > 0 {
			return invalid("No tool output found for %s %s.", clientCalls[it.Type], *it.CallID)
		}
	}
	return nil
}

// fromModel reports whether the item is one that a response holds.
func (it item) fromModel() bool {
	return it.Role == "assistant" || it.Type == "reasoning" || strings.HasSuffix(it.Type, "_call")
}

// responsesReasoning ties reasoning to the items of its response, both ways.
// Only the provider knows whether a response had reasoning, so a call's id is
// taken to demand it when the request shows that the model reasons.
func responsesReasoning(r *responsesRequest) error {
	items := r.Input.Parts
	reasons := slices.ContainsFunc(items, func(it item) bool { return it.Type == "reasoning" })
	stored := r.Store == nil || *r.Store
	reasoned := false // in the current response
	for i, it := range items {
		switch {
		case it.Type == "reasoning":
			if !stored && it.EncryptedContent == "" {
				return &Error{http.StatusNotFound, fmt.Sprintf("Item with id '%s' not found. Items are not persisted when `store` is set to false.", it.ID)}
			}
			if i+1 == len(items) || !items[i+1].fromModel() && items[i+1].Type != "item_reference" {
				return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", it.ID)
			}
			reasoned = true
		case it.Type == "item_reference":
			reasoned = true
		case !it.fromModel():
			reasoned = reasoned && !it.isMessage() // a model may go on through a tool loop without new reasoning
		case clientCalls[it.Type] != "" && it.ID != "" && !reasoned && stored && (reasons || r.Reasoning.thinks()):
			return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item.", it.ID, it.Type)
		}
	}
	return nil
}
