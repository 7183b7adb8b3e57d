package wire

import (
	"strconv"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// Question gives a body that asks model one thing, in the request's format. It
// streams if the request does, since some logins allow nothing else.
func (r *Request) Question(model, text string, answerTokens int) []byte {
	listKey, _ := r.codec.Keys()
	body := rawjson.Object{}.SetText("model", model)
	switch r.API {
	case "anthropic":
		// Twice over, because the provider counts in other tokens than we do.
		body = body.Set("max_tokens", strconv.AppendInt(nil, int64(2*answerTokens), 10))
	case "responses":
		body = body.Set("store", []byte("false"))
	}
	for _, key := range []string{"stream", "stream_options"} {
		if r.object.Has(key) {
			body = body.Set(key, r.object.Get(key))
		}
	}
	return body.Set(listKey, rawjson.Array(userMessage(rawjson.Quote(text)))).Raw
}
