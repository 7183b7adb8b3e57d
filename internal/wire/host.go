package wire

import (
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Blank is [Split] for a request that may lack its list of messages.
func Blank(api transcript.API, body []byte) (*Request, error) {
	c, err := codecFor(api)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return nil, err
	}
	if listKey, _ := c.Keys(); !object.Has(listKey) {
		body = object.Set(listKey, rawjson.Array()).Raw
	}
	return Split(api, body)
}

// Unwrap reads a value that is either one message or a whole reply, and refuses
// one that api cannot hold.
func Unwrap(api transcript.API, value []byte) (Reply, error) {
	object, err := rawjson.ParseObject(value)
	if err != nil {
		return Reply{}, err
	}
	role, kind := object.Text("role"), object.Text("type")
	if api == "anthropic" && kind == "message" && role == "assistant" ||
		role == "" && kind == "" && (object.Has("choices") || object.Has("output")) {
		return ReadReply(api, value)
	}
	for other, c := range codecs {
		if other != api && c.Claims(object) && !codecs[api].Claims(object) {
			return Reply{}, fmt.Errorf("it is in the %s format, not %s", other, api)
		}
	}
	switch role {
	case "user", "assistant", "system", "developer", "tool", "function":
	default:
		if api != "responses" || kind == "" {
			return Reply{}, errors.New("it has no known role")
		}
	}
	return Reply{Messages: [][]byte{value}}, nil
}

// AnswerCall is [Request.Answer] for one call, given the message that holds it.
// It reports false for a kind of call that text cannot answer.
func (r *Request) AnswerCall(message []byte, result Result) ([]byte, bool) {
	answer := r.Answer(result)[0]
	if r.API != "responses" {
		return answer, true
	}
	kind := rawjson.AsObject(message).Text("type")
	return rawjson.AsObject(answer).SetText("type", kind+"_output").Raw, kind == "function_call" || kind == "custom_tool_call"
}
