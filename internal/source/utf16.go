package source

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// toUTF8 converts UTF-16, which Windows shells write when they redirect output.
// Anything else is returned as it is.
func toUTF8(data []byte) []byte {
	order := utf16Order(data)
	if order == nil {
		return data
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}

// utf16Order knows UTF-16 by its byte order mark, or by the zero bytes in its
// first two characters, which in JSON are ASCII.
func utf16Order(b []byte) binary.ByteOrder {
	if len(b) < 2 {
		return nil
	}
	ascii := func(hi, lo int) bool { return len(b) >= 4 && b[hi]|b[hi+2] == 0 && b[lo] != 0 && b[lo+2] != 0 }
	switch {
	case b[0] == 0xff && b[1] == 0xfe, ascii(1, 0):
		return binary.LittleEndian
	case b[0] == 0xfe && b[1] == 0xff, ascii(0, 1):
		return binary.BigEndian
	}
	return nil
}
