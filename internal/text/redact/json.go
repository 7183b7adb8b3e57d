package redact

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// JSON redacts inside the strings of a JSON document, and the values of keys
// that name a secret. The result is valid, and its other bytes are raw's. What
// is not JSON is redacted as Text. A clean raw is returned as it is.
func JSON(raw []byte) []byte {
	s := string(raw)
	var out string
	if json.Valid(raw) {
		out = settle(s, document)
	} else {
		out = Text(s)
	}
	if out == s {
		return raw
	}
	return []byte(out)
}

func document(s string) string {
	var (
		spans   []span
		numbers []span
		key     string // names the current value, or each element of the current array
		name    string // the object's "name", which names its "value"
		list    []span // the bodies of the strings that stand next to each other in an array
	)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '{' || c == '}' || c == ']':
			spans, list = appendList(spans, s, list), list[:0]
			key, name = "", ""
		case digit[c] && i > 0 && (s[i-1] == ':' || whitespace[s[i-1]]):
			end := digit.skip(s, i)
			if end-i >= 4 && end < len(s) && !alnum[s[end]] && s[end] != '.' && classify(key) == passwordName {
				// A marker is text, so the number is quoted and the document read again.
				numbers = append(numbers, span{start: i, end: end})
			}
			i = end - 1
		case c == '"':
			end := stringEnd(s, i+1)
			body := s[i+1 : end]
			if next := whitespace.skip(s, end+1); next < len(s) && s[next] == ':' {
				spans = appendString(spans, "", body, i+1)
				key = body
				if hasSuffixFold(key, "value") && name != "" {
					key = name
				}
			} else {
				spans = appendString(spans, key, body, i+1)
				if isOneOf(key, pairLabels) {
					name = body
				}
				if before := whitespace.skipBack(s, i) - 1; before >= 0 && s[before] != ':' {
					list = append(list, span{start: i + 1, end: end})
				}
			}
			i = end
		}
	}
	if len(numbers) > 0 {
		return document(quoteNumbers(s, numbers))
	}
	return replace(s, merge(spans))
}

var pairLabels = []string{"name", "key", "ParameterKey"}

// appendList adds the secrets that show only when an array's strings are read
// together, as the lines of a file or the arguments of a command.
func appendList(spans []span, s string, list []span) []span {
	if len(list) < 2 {
		return spans
	}
	from := list[0].start - 1
	for _, sp := range find(s[from : list[len(list)-1].end+1]) {
		sp.start, sp.end = sp.start+from, sp.end+from
		for len(list) > 1 && list[0].end <= sp.start {
			list = list[1:]
		}
		// The document stays valid if the secret is in one string and parts no escape.
		body := &list[0]
		if body.start <= sp.start && sp.end <= body.end && seekCharacter(s, body, sp.start) && seekCharacter(s, body, sp.end) {
			spans = append(spans, sp)
		}
	}
	return spans
}

// seekCharacter moves the start of a string's body up to i, and reports whether
// a character starts there.
func seekCharacter(s string, body *span, i int) bool {
	for body.start < i {
		size := 1
		if s[body.start] == '\\' {
			_, size = escape(s[body.start:])
		}
		body.start += size
	}
	return body.start == i
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	merged := spans[:0]
	for _, sp := range spans {
		if n := len(merged); n > 0 && sp.start < merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, sp.end)
		} else {
			merged = append(merged, sp)
		}
	}
	return merged
}

// stringEnd gives the closing quote of the valid string whose body starts at i.
func stringEnd(s string, i int) int {
	for ; ; i++ {
		i += strings.IndexByte(s[i:], '"')
		slashes := 0
		for s[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
}

// appendString adds the secrets of the string body, which is the value of key
// and stands at offset in the document.
func appendString(spans []span, key, body string, offset int) []span {
	text := unescape(body)
	found := find(text)
	switch {
	case len(found) > 0 && isCursorName(key) && !strings.Contains(text, " "):
		found = slices.DeleteFunc(found, func(sp span) bool { return sp.kind == kindJWT })
	case key != "" && !strings.ContainsAny(text, "\r\n"):
		class := classify(key)
		if strings.Contains(key, "/") {
			class = weaken(class) // a path or a package
		}
		if sp := valueSecret(text, 0, key, class); sp.kind != "" && (sp.end == len(text) || len(found) == 0) {
			found = []span{sp}
		}
	}
	// Walk both forms together to turn places in text into places in body.
	in, out := 0, 0
	seek := func(place int) int {
		for out < place {
			if body[in] != '\\' {
				in, out = in+1, out+1
				continue
			}
			r, size := escape(body[in:])
			in, out = in+size, out+utf8.RuneLen(r)
		}
		return offset + in
	}
	for _, sp := range found {
		spans = append(spans, span{seek(sp.start), seek(sp.end), sp.kind})
	}
	return spans
}

// unescape decodes a valid string body, well enough to find secrets in.
func unescape(body string) string {
	i := strings.IndexByte(body, '\\')
	if i < 0 {
		return body
	}
	var b strings.Builder
	b.Grow(len(body))
	for ; i >= 0; i = strings.IndexByte(body, '\\') {
		r, size := escape(body[i:])
		b.WriteString(body[:i])
		b.WriteRune(r)
		body = body[i+size:]
	}
	b.WriteString(body)
	return b.String()
}

// escape decodes the valid escape that s starts with. Half of a surrogate pair
// becomes U+FFFD.
func escape(s string) (r rune, size int) {
	if s[1] != 'u' {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, s[1])]), 2
	}
	code, _ := strconv.ParseUint(s[2:6], 16, 16)
	r = rune(code)
	if !utf8.ValidRune(r) {
		r = utf8.RuneError
	}
	return r, 6
}

func quoteNumbers(s string, numbers []span) string {
	var b strings.Builder
	done := 0
	for _, n := range numbers {
		b.WriteString(s[done:n.start] + `"` + s[n.start:n.end] + `"`)
		done = n.end
	}
	return b.String() + s[done:]
}
