package codec

import (
	"bytes"
	"compress/zlib"
	"io"
)

// mostInflatedBytes bounds the work that one PDF can ask for.
const mostInflatedBytes = 32 << 20

// pdfPages counts a PDF's pages, or gives 0 if it cannot, as with an encrypted file.
func pdfPages(data []byte) int {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return 0
	}
	stated, pages := pageObjects(data)
	// Most writers pack their objects into compressed streams.
	left := int64(mostInflatedBytes)
	for rest := data; left > 0; {
		_, after, found := bytes.Cut(rest, []byte("/ObjStm"))
		if found {
			_, after, found = bytes.Cut(after, []byte("stream"))
		}
		if !found {
			break
		}
		var packed []byte
		packed, rest, _ = bytes.Cut(after, []byte("endstream"))
		inflater, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(packed, "\r\n")))
		if err != nil {
			continue
		}
		objects, _ := io.ReadAll(io.LimitReader(inflater, left)) // a damaged stream still gives its start
		left -= int64(len(objects))
		s, p := pageObjects(objects)
		stated, pages = max(stated, s), pages+p
	}
	// An edited file repeats pages, and an outline has a count too. Each figure can only be too high.
	if stated > 0 {
		return min(stated, pages)
	}
	return pages
}

// pageObjects gives the highest /Count in data, and how many objects are pages.
func pageObjects(data []byte) (stated, pages int) {
	const space = " \t\r\n"
	for _, after := range bytes.Split(data, []byte("/Type"))[1:] {
		rest, ok := bytes.CutPrefix(bytes.TrimLeft(after, space), []byte("/Page"))
		if ok && (len(rest) == 0 || !IsNameChar(rune(rest[0]))) {
			pages++
		}
	}
	for _, after := range bytes.Split(data, []byte("/Count"))[1:] {
		count := 0
		for _, c := range bytes.TrimLeft(after, space) {
			if c < '0' || c > '9' || count > len(data) {
				break
			}
			count = 10*count + int(c-'0')
		}
		stated = max(stated, count)
	}
	return stated, pages
}
