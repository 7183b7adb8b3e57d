// Package redact removes secrets from text before it is stored.
package redact

import "regexp"

// Version changes whenever the same input would be redacted differently.
const Version = 1

var key = regexp.MustCompile(`\bsk-ant-[\w-]{20,}`)

// Text replaces each secret in s with [redacted:KIND].
func Text(s string) string { return key.ReplaceAllLiteralString(s, "[redacted:anthropic-key]") }

// JSON redacts inside the strings of a JSON document.
func JSON(raw []byte) []byte { return []byte(Text(string(raw))) }
