package codec

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

// Estimates for documents.
const (
	pageTokens            = 2700 // a provider reads a page as its text and as a picture
	documentBytesPerToken = 22   // where pages cannot be counted; about 60 kB to a page
)

// MediaTokens estimates what a provider charges for a picture or a document.
func MediaTokens(m transcript.Media) int {
	if !m.Document {
		return imageTokens
	}
	if m.IsText() {
		return max(1, tokens.Estimate(string(m.Data)))
	}
	if pages := pdfPages(m.Data); pages > 0 {
		return pages * pageTokens
	}
	return max(imageTokens, len(m.Data)/documentBytesPerToken)
}

// Document reads a block that holds a document, in any shape that [MediaIn] knows.
func Document(block rawjson.Object) transcript.Event {
	m, _ := readMedia(block)
	m.Document = true
	return transcript.Event{Kind: transcript.Message, Documents: 1, OpaqueTokens: MediaTokens(m)}
}

// MediaIn finds the pictures and documents in a JSON value, in the shape of any
// provider or client. It leaves out those whose data is damaged, and copies.
func MediaIn(value []byte) []transcript.Media {
	const deepest = 8 // a client's record holds a message, with a result, with a block
	return appendMedia(nil, value, deepest)
}

func appendMedia(found []transcript.Media, value []byte, depth int) []transcript.Media {
	if depth == 0 {
		return found
	}
	for _, element := range rawjson.AsArray(value) {
		found = appendMedia(found, element, depth-1)
	}
	object := rawjson.AsObject(value)
	m, ok := readMedia(object)
	if !ok {
		for _, member := range object.Members {
			found = appendMedia(found, member.Value, depth-1)
		}
		return found
	}
	same := func(o transcript.Media) bool {
		return o.URL == m.URL && o.FileID == m.FileID && bytes.Equal(o.Data, m.Data)
	}
	if slices.ContainsFunc(found, same) {
		return found
	}
	return append(found, m)
}

// mediaTypes are the types of block that hold media, and whether that is a document.
var mediaTypes = map[string]bool{
	"image": false, "image_url": false, "input_image": false, "computer_screenshot": false, "image_generation_call": false,
	"document": true, "file": true, "input_file": true, "input_audio": true,
}

// mediaKeys are the same for blocks without a type, which have one such member.
var mediaKeys = map[string]bool{"image": false, "document": true, "inlineData": true, "inline_data": true, "fileData": true, "file_data": true}

// mediaFields gives the objects over which a block of media spreads its fields, or nil.
func mediaFields(block rawjson.Object) (holders []rawjson.Object, document bool) {
	kind := block.Text("type")
	if document, ok := mediaTypes[kind]; ok {
		return []rawjson.Object{rawjson.AsObject(block.Get("source")), rawjson.AsObject(block.Get(kind)), block}, document
	}
	for _, member := range block.Members {
		if document, ok := mediaKeys[member.Key]; ok && kind == "" {
			inner := rawjson.AsObject(member.Value)
			return []rawjson.Object{rawjson.AsObject(inner.Get("source")), inner}, document
		}
	}
	return nil, false
}

// readMedia reports whether block is media that can be sent again.
func readMedia(block rawjson.Object) (m transcript.Media, ok bool) {
	holders, document := mediaFields(block)
	if holders == nil || holders[0].Text("type") == "text" { // that is its event's text
		return m, false
	}
	field := func(keys ...string) string {
		for _, holder := range holders {
			for _, key := range keys {
				if value := holder.Get(key); rawjson.IsString(value) {
					return rawjson.Unquote(value)
				}
			}
		}
		return ""
	}
	m = transcript.Media{Type: field("media_type", "mimeType", "mime_type", "mime"), Name: field("title", "filename", "name"), FileID: field("file_id")}
	data := field("data", "file_data", "bytes", "result")
	switch url := field("url", "image_url", "file_url", "fileUri", "file_uri"); {
	case strings.HasPrefix(url, "data:"):
		data = url
	case strings.HasPrefix(url, "http") || strings.HasPrefix(url, "gs://"):
		m.URL = url
	}
	if rest, isURL := strings.CutPrefix(data, "data:"); isURL {
		m.Type, data, _ = strings.Cut(rest, ";base64,")
	}
	// The usual placeholder in a scrubbed transcript happens to be in the alphabet.
	if decoded, err := base64.StdEncoding.DecodeString(data); err == nil && data != "" && !strings.Contains(data, "REDACTED") {
		m.Data, m.Type = decoded, cmp.Or(m.Type, http.DetectContentType(decoded))
	}
	m.Type, _, _ = strings.Cut(m.Type, ";")
	m.Document = document && !strings.HasPrefix(m.Type, "image/")
	return m, m.Data != nil || m.URL != "" || m.FileID != ""
}

// Base64 gives the data of m as a provider takes it.
func Base64(m transcript.Media) string { return base64.StdEncoding.EncodeToString(m.Data) }

// MediaURL gives the address of m, or its data as one.
func MediaURL(m transcript.Media) string {
	if m.Data == nil {
		return m.URL
	}
	return "data:" + m.Type + ";base64," + Base64(m)
}

// FileName gives a document's name, which some providers require.
func FileName(m transcript.Media) string { return cmp.Or(m.Name, "document.pdf") }

// MediaBlocks gives text and then each of media as content blocks. Where write
// gives an empty block, the format cannot carry that one, and a note says so.
func MediaBlocks(textType, text string, media []transcript.Media, write func(transcript.Media) rawjson.Object) []byte {
	blocks := [][]byte{Typed(textType).SetText("text", text).Raw}
	for _, m := range media {
		block := write(m)
		if block.Raw == nil {
			block = Typed(textType).SetText("text", "[an attachment that this API cannot carry]")
		}
		blocks = append(blocks, block.Raw)
	}
	return rawjson.Array(blocks...)
}
