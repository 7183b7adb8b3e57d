package converse

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// mediaBlock writes the nth attachment in the answer to a call. A document is named
// after those two, since no two in a request may share a name.
func mediaBlock(m transcript.Media, callID string, n int) []byte {
	kind, format := mediaFormat(m)
	if m.Data == nil || kind == "" {
		return textBlock("[an attachment that this API cannot carry]")
	}
	media := rawjson.Object{}.SetText("format", format)
	if kind == "document" {
		call := sha256.Sum256([]byte(callID))
		media = media.SetText("name", fmt.Sprintf("recalled %x-%d", call[:6], n+1))
	}
	return one(kind, media.Set("source", one("bytes", rawjson.Quote(codec.Base64(m)))).Raw)
}

// mediaFormat gives no kind for what the provider refuses.
func mediaFormat(m transcript.Media) (kind, format string) {
	switch {
	case m.Type == "image/png", m.Type == "image/jpeg", m.Type == "image/gif", m.Type == "image/webp":
		return "image", strings.TrimPrefix(m.Type, "image/")
	case m.Type == "application/pdf":
		return "document", "pdf"
	case m.IsText():
		return "document", "txt"
	// An office document is an archive, and the names in it are not compressed.
	case bytes.Contains(m.Data, []byte("word/document.xml")):
		return "document", "docx"
	case bytes.Contains(m.Data, []byte("xl/workbook.xml")):
		return "document", "xlsx"
	}
	return "", ""
}
