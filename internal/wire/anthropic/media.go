package anthropic

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// mediaBlock gives an empty block for a type that the provider refuses.
func mediaBlock(m transcript.Media) rawjson.Object {
	var source rawjson.Object
	switch {
	case m.FileID != "":
		source = codec.Typed("file").SetText("file_id", m.FileID)
	case m.Data == nil:
		source = codec.Typed("url").SetText("url", m.URL)
	case m.Type == "application/pdf", m.Type == "image/png", m.Type == "image/jpeg", m.Type == "image/gif", m.Type == "image/webp":
		source = codec.Typed("base64").SetText("media_type", m.Type).SetText("data", codec.Base64(m))
	case m.IsText():
		source = codec.Typed("text").SetText("media_type", "text/plain").SetText("data", string(m.Data))
	default:
		return rawjson.Object{}
	}
	if !m.Document && !m.IsText() {
		return codec.Typed("image").Set("source", source.Raw)
	}
	block := codec.Typed("document").Set("source", source.Raw)
	if m.Name != "" {
		block = block.SetText("title", m.Name)
	}
	return block
}
