package fakeprovider

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	sigV4Pattern = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=[^/]+/(\d{8}/[a-z0-9-]+/bedrock/aws4_request), ?SignedHeaders=(\S*host[^,]*), ?Signature=(\w+)$`)
	reserved     = regexp.MustCompile(`[^A-Za-z0-9/._~-]`)
)

// checkSigV4 works the signature out again, by AWS's description of it. A bearer key needs none.
func (s *Server) checkSigV4(r *http.Request, body []byte) error {
	authorization := r.Header.Get("Authorization")
	if s.config.AWSSecret == "" || strings.HasPrefix(authorization, "Bearer ") {
		return nil
	}
	match := sigV4Pattern.FindStringSubmatch(authorization)
	if match == nil {
		return &Error{http.StatusForbidden, "Missing Authentication Token"}
	}
	scope, signed, bodyHash := match[1], match[2], fmt.Sprintf("%x", sha256.Sum256(body))
	path := reserved.ReplaceAllStringFunc(r.URL.EscapedPath(), func(c string) string { return fmt.Sprintf("%%%02X", c) })
	lines := []string{r.Method, path, r.URL.Query().Encode()}
	for name := range strings.SplitSeq(signed, ";") {
		value := strings.Join(strings.Fields(strings.Join(r.Header.Values(name), ",")), " ")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+value)
	}
	canonical := sha256.Sum256([]byte(strings.Join(append(lines, "", signed, bodyHash), "\n")))
	key := []byte("AWS4" + s.config.AWSSecret)
	for _, text := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, canonical)) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	if hex.EncodeToString(key) != match[3] || cmp.Or(r.Header.Get("X-Amz-Content-Sha256"), bodyHash) != bodyHash {
		return &Error{http.StatusForbidden, "The request signature we calculated does not match the signature you provided."}
	}
	return nil
}

// frame writes one message of AWS's event stream. Its kind is "event" or "exception".
func frame(kind, name string, payload []byte) []byte {
	var headers []byte
	for _, h := range [][2]string{{":" + kind + "-type", name}, {":content-type", "application/json"}, {":message-type", kind}} {
		const stringType = 7
		headers = append(append(append(headers, byte(len(h[0]))), h[0]...), stringType)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(h[1]))), h[1]...)
	}
	const overhead = 16
	out := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(payload)))
	out = binary.BigEndian.AppendUint32(out, uint32(len(headers)))
	out = binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
	out = append(append(out, headers...), payload...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
}

// A bedrockWriter rewrites a Messages reply, of which each write is one event or the whole.
type bedrockWriter struct {
	http.ResponseWriter
	whole  func(reply []byte) []byte
	frames func(event gjson.Result) []byte
}

func invokeWriter(w http.ResponseWriter) http.ResponseWriter {
	return bedrockWriter{w, bytes.Clone, func(event gjson.Result) []byte {
		return frame("event", "chunk", jsonf(`{"bytes":%s,"p":"abcd"}`, []byte(event.Raw)))
	}}
}

func (w bedrockWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w bedrockWriter) Write(p []byte) (int, error) {
	var out []byte
	_, data, _ := bytes.Cut(p, []byte("\ndata: "))
	streamed := bytes.HasPrefix(p, []byte("event: "))
	switch event, failure := gjson.ParseBytes(bytes.TrimSpace(data)), gjson.GetBytes(p, "error.message"); {
	case !streamed && failure.Exists():
		out = jsonf(`{"message":%s}`, failure.Str)
	case !streamed:
		out = w.whole(p)
	case event.Get("type").Str == "error":
		out = frame("exception", "modelStreamErrorException", jsonf(`{"message":%s}`, event.Get("error.message").Str))
	case event.Get("type").Str != "ping":
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		out = w.frames(event)
	}
	_, err := w.ResponseWriter.Write(out)
	return len(p), err
}
