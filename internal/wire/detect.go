package wire

import (
	"net/url"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Detect names the format of a list of messages by their content.
func Detect(messages [][]byte) (transcript.API, bool) { return detect(rawjson.Object{}, messages) }

// DetectBody names the format of a request body.
func DetectBody(body []byte) (transcript.API, bool) {
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return "", false
	}
	// Several formats keep their list where the first does, so its messages decide.
	if list := formats[0].List(object); !rawjson.IsNull(list) {
		return detect(object, rawjson.AsArray(list))
	}
	for _, f := range formats {
		list := f.List(object)
		if _, ok := Detect(rawjson.AsArray(list)); ok || rawjson.IsString(list) && object.Has("model") {
			return f.Name, true
		}
	}
	return "", false
}

// detect lets the first message that a format claims decide, and else the first
// format that the plain messages and the body suggest.
func detect(body rawjson.Object, messages [][]byte) (transcript.API, bool) {
	var plain []rawjson.Object
	for _, raw := range messages {
		message := rawjson.AsObject(raw)
		for _, f := range formats {
			if (message.Has("role") || f.TypedItems) && f.Claims(message) {
				return f.Name, true
			}
		}
		if message.Text("role") != "" && message.Get("content") != nil {
			plain = append(plain, message)
		}
	}
	if plain == nil {
		return "", false
	}
	i := slices.IndexFunc(formats, func(f *Format) bool { return f.Suggests(body, plain) })
	return formats[max(0, i)].Name, true
}

// Guess gives the format that a provider's base URL and model most likely call for.
func Guess(base *url.URL, model string) *Format {
	if route, ok := RouteOf(base.Path); ok && !route.Opaque {
		return route.Format
	}
	for _, f := range slices.Backward(formats) {
		if f.Serves(base, model) {
			return f
		}
	}
	return formats[0]
}
