package wire

import (
	"encoding/json"
	"testing"
)

func TestWithToolsKeepsTheRequestsOwn(t *testing.T) {
	const own = `{"type":"function", "function":{"name":"a"}}`
	r, err := Split("chat", []byte(`{"messages":[],"tools":[`+own+`]}`))
	if err == nil {
		r, err = Split("chat", r.With(nil, Tool{Name: "a", Schema: []byte("{}")}, Tool{Name: "b", Schema: []byte("{}")}).Bytes())
	}
	if err != nil {
		t.Fatal(err)
	}
	if want := `[` + own + `,{"type":"function","function":{"name":"b","description":"","parameters":{}}}]`; string(r.Tools) != want {
		t.Errorf("got %s, want %s", r.Tools, want)
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add([]byte(`{"content":[{"type":"text"}],"choices":[{"message":{"content":"a"}}],"output":[{}],"usage":{"input_tokens":-1}}`))
	f.Add([]byte(`{"choices":[1],"error":{}}`))
	f.Add([]byte(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1}}`))
	f.Add([]byte(`{"output":{"message":{"content":[{"text":"a"}]}},"stopReason":"end_turn","usage":{"inputTokens":1}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, format := range formats {
			api := format.Name
			reply, _ := ReadReply(api, body)
			for _, message := range reply.Messages {
				if !json.Valid(message) {
					t.Errorf("%s: message %q is not JSON", api, message)
				}
			}
		}
	})
}
