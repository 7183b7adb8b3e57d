package textutil

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder drops a leading byte order mark, and converts UTF-16 that has one to
// UTF-8. All other bytes pass unchanged, even those that are not valid UTF-8.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode gives the text of a file as an editor or a Windows shell saved it.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // the decoder rejects no input
	return text
}

// DecodeReader is Decode for a stream.
func DecodeReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }
