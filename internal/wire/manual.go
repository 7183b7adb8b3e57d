package wire

import "github.com/tidwall/gjson"

// ManualThinking reports whether the request turns thinking on with a fixed
// budget. The open turn must then start with a thinking block.
func (r *Request) ManualThinking() bool {
	return gjson.GetBytes(r.object.Get("thinking"), "type").Str == "enabled"
}
