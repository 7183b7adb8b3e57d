package responses

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

func mediaBlock(m transcript.Media) rawjson.Object {
	block := codec.Typed("input_image")
	if m.Document {
		block = codec.Typed("input_file")
	}
	switch {
	case m.FileID != "":
		return block.SetText("file_id", m.FileID)
	case !m.Document:
		return block.SetText("image_url", codec.MediaURL(m))
	case m.Data == nil:
		return block.SetText("file_url", m.URL)
	}
	return block.SetText("filename", codec.FileName(m)).SetText("file_data", codec.MediaURL(m))
}
