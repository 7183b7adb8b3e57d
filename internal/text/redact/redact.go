// Package redact replaces secrets with [redacted:KIND] and leaves every other
// byte alone: hashes, ids, code, placeholders and a tool's pagination cursor.
//
// It knows a secret by its shape (a provider's key, a JWT, a private key) or by
// its place (an assignment, a flag, a header, a URL). A bare password in prose
// has neither, and stays. Colour codes, line numbers and JSON escapes hide nothing.
package redact

import "strings"

// Version changes whenever the same input would be redacted differently.
const Version = 3

// Warning goes in the heading of a copy that a model might write back to disk.
const Warning = "altered: secrets are redacted, so do not write a file from this copy"

const marker = "[redacted:"

// Kinds that more than one rule reports.
const (
	kindJWT      = "jwt"
	kindPassword = "password"
	kindSecret   = "secret"
	kindToken    = "token"
)

// Text replaces each secret in s, which may be plain or JSON-escaped. The
// result has as many lines as s, and redacting it again changes nothing. Clean
// text without colour codes or \u escapes is returned without allocating. Time is
// linear in the length of s.
func Text(s string) string {
	return settle(s, func(s string) string { return replace(s, find(s)) })
}

// settle repeats a pass until it changes nothing, since taking a secret out can
// bring other text within a rule's reach. The limit keeps time linear.
func settle(s string, pass func(string) string) string {
	const maxPasses = 5
	for range maxPasses {
		out := pass(s)
		if out == s {
			break
		}
		s = out
	}
	return s
}

// A span is the place of one secret. It never holds a line break. The zero
// span means that there is none.
type span struct {
	start, end int
	kind       string
}

// replace puts a marker in place of each span. Spans are in order and disjoint.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for _, sp := range spans {
		b.WriteString(s[done:sp.start])
		b.WriteString(marker)
		b.WriteString(sp.kind)
		b.WriteByte(']')
		done = sp.end
	}
	b.WriteString(s[done:])
	return b.String()
}
