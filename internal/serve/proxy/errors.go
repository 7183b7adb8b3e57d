package proxy

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/unelide/unelide/internal/text/rawjson"
)

var errorTypes = map[int]string{
	http.StatusUnauthorized: "authentication_error", http.StatusForbidden: "permission_error",
	http.StatusInsufficientStorage: "permission_error", http.StatusNotFound: "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	http.StatusBadGateway: "api_error", http.StatusServiceUnavailable: "api_error",
}

// errorBody writes an error of our own that every provider's SDKs can read. AWS's
// look only at the top for its message.
func errorBody(status int, message string) []byte {
	kind := cmp.Or(errorTypes[status], "invalid_request_error")
	detail := rawjson.Object{}.SetText("type", kind).SetText("code", kind).SetText("message", message)
	return rawjson.Object{}.SetText("type", "error").Set("error", detail.Raw).SetText("message", message).Raw
}

// ServeError answers a request with an error of our own.
func ServeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(errorBody(status, "unelide: "+message), '\n')) // It fails only if the client has left.
}

// refuse is [ServeError] for a transport.
func refuse(req *http.Request, status int, message string) *http.Response {
	resp := &http.Response{
		StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: req,
		Header: http.Header{"Content-Type": {"application/json"}},
	}
	return setBody(resp, errorBody(status, message))
}
