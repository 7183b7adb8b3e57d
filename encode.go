package unelide

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// encodeAll gives the JSON of a value, or of each element of a list.
func encodeAll(value any) ([][]byte, error) {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice || list.Type().Elem().Kind() == reflect.Uint8 {
		data, err := encode(value)
		if err == nil && bytes.HasPrefix(data, []byte("[")) {
			return rawjson.Elements(data)
		}
		return [][]byte{data}, err
	}
	var all [][]byte
	for i := range list.Len() {
		data, err := encode(list.Index(i).Interface())
		if err != nil {
			return nil, err
		}
		all = append(all, data)
	}
	return all, nil
}

// encode gives a value's JSON in bytes that the caller does not share.
func encode(value any) ([]byte, error) {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errors.New("it is nil")
	}
	switch v := value.(type) {
	case string:
		return bytes.TrimSpace([]byte(v)), nil
	case []byte:
		return encode(string(v))
	case json.RawMessage:
		return encode(string(v))
	case interface{ RawJSON() string }:
		// The official SDKs' responses encode with every field that the provider left out.
		if raw := v.RawJSON(); raw != "" {
			return encode(raw)
		}
		data, err := json.Marshal(value)
		return withoutUnset(data), err
	}
	return json.Marshal(value)
}

// withoutUnset mends a Chat completion, or its message, that an SDK gathered from
// a stream: its unset fields encode as empty ones, which providers refuse.
func withoutUnset(data []byte) []byte {
	object := rawjson.AsObject(data)
	if choices := rawjson.AsArray(object.Get("choices")); len(choices) > 0 {
		first := rawjson.AsObject(choices[0])
		return object.Set("choices", rawjson.Array(first.Set("message", withoutUnset(first.Get("message"))).Raw)).Raw
	}
	if object.Get("tool_calls") == nil {
		return data
	}
	message := rawjson.Object{}.SetText("role", "assistant")
	calls := rawjson.AsArray(object.Get("tool_calls"))
	if object.Text("content") != "" || len(calls) == 0 {
		message = message.SetText("content", object.Text("content"))
	}
	if object.Text("refusal") != "" {
		message = message.Set("refusal", object.Get("refusal"))
	}
	for i, raw := range calls {
		call := rawjson.AsObject(raw)
		calls[i] = call.Only("id", "type", call.Text("type")).Raw
	}
	if len(calls) > 0 {
		message = message.Set("tool_calls", rawjson.Array(calls...))
	}
	return message.Raw
}
