package proxy

import (
	"net/http"
	"strings"
)

// mustKeepSignature reports whether req has a signature over its body that we could not make again.
func (t *Transport) mustKeepSignature(req *http.Request) bool {
	if t.config.Signer != nil || !strings.HasPrefix(req.Header.Get("Authorization"), "AWS4-") {
		return false
	}
	t.warnSigned.Do(func() {
		t.config.Logger.Warn("requests that are signed for AWS pass through unchanged: use a Bedrock API key, " +
			"start serve with --aws-sign, or sign in the Base of a Transport")
	})
	return true
}

// Forbid answers a request ourselves, as AWS answers one that it does not allow.
func Forbid(req *http.Request, message string) *http.Response {
	resp := refuse(req, http.StatusForbidden, message)
	resp.Header.Set("X-Amzn-Errortype", "AccessDeniedException")
	return resp
}
