package proxy

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

var errTooLarge = errors.New("the body is over Unelide's limit")

// readBody gives a request's body as it was sent and decompressed. If only the
// first can be had, it comes with the reason.
func readBody(req *http.Request, limit int64) (sent, plain []byte, err error) {
	defer req.Body.Close()
	var buf []byte
	if used, ok := spare.Get().(*[]byte); ok {
		buf = *used
	}
	sent, err = readAll(buf, req.Body, req.ContentLength, limit)
	if err != nil {
		return nil, nil, err
	}
	encoding := req.Header.Get("Content-Encoding")
	if isIdentity(encoding) {
		return sent, sent, nil
	}
	decoded, err := decode(encoding, bytes.NewReader(sent))
	if err != nil {
		return sent, nil, err
	}
	defer decoded.Close()
	plain, err = readAll(nil, decoded, -1, limit)
	return sent, plain, err
}

// spare holds the buffers of finished requests. Clearing a new one for each
// history costs as much as all that we do with it.
var spare sync.Pool

// readAll reads at most limit bytes into buf, which it replaces if that is too
// small. size is how many to expect, if it is positive.
func readAll(buf []byte, r io.Reader, size, limit int64) ([]byte, error) {
	if size <= limit {
		// A stated size is only a claim, so it reserves a bounded amount.
		const mostReserved = 32 << 20
		if want := int(min(max(size, 0), mostReserved)) + bytes.MinRead; cap(buf) < want {
			buf = make([]byte, 0, want+want/8) // the next request will be longer
		}
		b := bytes.NewBuffer(buf[:0])
		if n, err := b.ReadFrom(io.LimitReader(r, limit+1)); err != nil || n <= limit {
			return b.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%w of %d bytes", errTooLarge, limit)
}

func isIdentity(encoding string) bool {
	return encoding == "" || strings.EqualFold(encoding, "identity")
}

var errEncoding = errors.New("unknown content encoding")

func decode(encoding string, r io.Reader) (io.ReadCloser, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		return zlib.NewReader(r)
	case "zstd":
		const largestWindow = 128 << 20
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, errEncoding
}

func setBody(resp *http.Response, body []byte) *http.Response {
	resp.Body, resp.ContentLength, resp.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return resp
}
