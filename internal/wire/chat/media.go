package chat

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// A result holds only text here, so its media follow it in a user message that opens with this.
const mediaLead = "Attached image(s) from tool result:"

func mediaMessage(media []transcript.Media) []byte {
	return codec.From(transcript.User).Set("content", codec.MediaBlocks("text", mediaLead, media, mediaBlock)).Raw
}

func mediaBlock(m transcript.Media) rawjson.Object {
	var inner rawjson.Object
	switch {
	case m.Document && m.FileID != "":
		return codec.Typed("file").Set("file", inner.SetText("file_id", m.FileID).Raw)
	case m.Document && m.Data != nil:
		return codec.Typed("file").Set("file", inner.SetText("filename", codec.FileName(m)).SetText("file_data", codec.MediaURL(m)).Raw)
	case !m.Document && m.FileID == "":
		return codec.Typed("image_url").Set("image_url", inner.SetText("url", codec.MediaURL(m)).Raw)
	}
	return inner
}

// Mend moves our message of media behind the client's results for the same
// reply, since nothing may come between a reply and its results.
func (Codec) Mend(view transcript.View, messages [][]byte, _ *codec.Request) {
	for i, it := range view {
		if it.Entry == nil || it.Entry.Role != transcript.User || it.Entry.Events[0].Text != mediaLead {
			continue
		}
		for j := i + 1; j < len(view) && view[j].Entry != nil && view[j].Entry.Role == transcript.Tool; j++ {
			messages[j-1], messages[j] = messages[j], messages[j-1]
		}
	}
}
