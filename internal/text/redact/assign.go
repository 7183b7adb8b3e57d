package redact

import "strings"

var (
	// bare holds the bytes of a value without quotes.
	bare       = classOf(alnums + "!#$%*+-./:=?@^_~([{<")
	credential = classOf(alnums + "-._~+/=:")
	afterName  = classOf(" \t\r\n:=?>\\" + quoting)
	typeName   = classOf(alnums + "&_[]")
)

// assignment matches the value given to a secret's name, one of whose words is
// at s[at]: in the environment, a flag, a header, JSON, YAML, TOML, XML or code.
func assignment(s string, at int) span {
	end := urlSafe.skip(s[:min(len(s), at+32)], at)
	if end == len(s) || !afterName[s[end]] {
		return span{}
	}
	start := urlSafe.skipBack(s, at)
	if backslash.has(s, start-1) && start < at {
		start++ // the n of \n
	}
	name := s[start:end]
	i, op := operator(clip(s, end), start, end)
	if op == 0 || i == len(s) {
		return span{}
	}
	class := classify(name)
	if (class == vagueName || class == tokenName) && start > 0 && s[start-1] == ' ' {
		// The words before may belong to the name: "API key", "next page token".
		if wide := classify(s[spacedName.skipBack(s, start):end]); wide != plainName {
			class = wide
		}
	}
	if class == plainName || class == cursorName {
		return span{}
	}
	if class == tokenName && isConstant(name) && strings.HasSuffix(name, "_TOKEN") && op == '=' && i == end+1 {
		class = secretName
	}
	if (s[i] == 'b' || s[i] == 'r') && quote.has(s, i+1) {
		i++ // a bytes or raw literal
	}
	open := backslash.skip(clip(s, i), i)
	if quote.has(s, open) && open-i <= 7 {
		if op == '=' && i == end+1 && start > 0 && s[start-1] == s[open] {
			return span{} // the quote ends a string, as in "PASSWORD="+value
		}
		return valueSecret(s[:closingQuote(s, open+1, s[open], open-i)], open+1, class)
	}
	if class == headerName || class == cookieName {
		return headerSecret(s, i, class)
	}

	value := bareValue(clip(s, i), i)
	syn := expression
	switch rest := i + len(value); {
	case op == '>':
		var closed bool
		value, _, closed = strings.Cut(value, "</")
		if !closed {
			return span{}
		}
		syn = literal
	case op == '=' && i == end+1 && !strings.HasPrefix(s[rest:], ",") && isSetting(s, start, name, value),
		op == ' ' && (class == passwordName && endsCommand(s, rest) || name == "--requirepass"):
		syn = literal
	case op == ':' && endsLine(s, rest) && startsLine(s, start):
		syn = scalar
		if isConstant(name) && !strings.Contains(value, ".") {
			syn = literal
		}
	}
	kind := secretKind(class, value, syn)
	if kind == "" {
		return span{}
	}
	if op != '>' {
		value = bareValue(s, i)
	}
	return span{i, i + len(value), kindOf(value, kind)}
}

// operator reads what joins the name s[start:end] to a value, and gives where
// the value starts. op is '=', ':', ' ' for a flag, '>' for XML, or 0 for none.
func operator(s string, start, end int) (value int, op byte) {
	i := end
	if q := backslash.skip(s, i); quote.has(s, q) {
		i = q + 1
		if strings.HasPrefix(s[i:], "]") {
			i++
		}
	}
	if v := pairedValue(s, i); v > 0 {
		return v, ':'
	}
	i = blank.skip(s, i)
	switch rest := s[i:]; {
	case rest == "", strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return 0, 0
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "?="):
		return blank.skip(s, i+2), '='
	case rest[0] == '=':
		if i == end && blank.has(s, i+1) && isConstant(s[start:end]) {
			return 0, 0 // an empty variable, then a command
		}
		return blank.skip(s, i+1), '='
	case rest[0] == ':':
		i = blank.skip(s, i+1)
		if t := typeName.skip(s, i); strings.HasPrefix(s[t:], " = ") {
			return t + 3, '='
		}
		return i, ':'
	case rest[0] == '>' && start > 0 && s[start-1] == '<':
		return i + 1, '>'
	case i > end && blank[s[end]] && rest[0] != '-' && strings.HasPrefix(s[start:], "--"):
		return i, ' '
	}
	return 0, 0
}

var pairGap = classOf(" \t\r\n,\\\"")

// pairedValue gives the start of V in a "name: N, value: V" pair whose N ends
// at i, or 0.
func pairedValue(s string, i int) int {
	from := i
	for i = pairGap.skip(s, i); i > from && s[i-1] == '\\' && letter.has(s, i); {
		i = pairGap.skip(s, i+1)
	}
	rest, ok := strings.CutPrefix(s[i:], "value")
	rest = strings.TrimLeft(rest, `\"`)
	if !ok || !strings.HasPrefix(rest, ":") || !containsFold(s[max(0, from-64):from], "name") {
		return 0
	}
	return blank.skip(s, len(s)-len(rest)+1)
}

// isSetting tells NAME=value in an environment, flag, query or connection
// string from a keyword argument in code.
func isSetting(s string, start int, name, value string) bool {
	if strings.ContainsAny(value, "([") && !isRandom(value) || len(value) > 0 && classify(value) != plainName && !lower.all(value) {
		return false
	}
	return isConstant(name) || name[0] == '-' || start > 0 && strings.IndexByte("?&;", s[start-1]) >= 0 ||
		!strings.Contains(value, ".") && endsLine(s, start+len(name)+1+len(value))
}

// bareValue gives the unquoted value at s[i], less a sentence's punctuation.
func bareValue(s string, i int) string {
	end := bare.skip(s, i)
	if value := s[i:end]; strings.HasSuffix(value, "...") {
		return value
	}
	return strings.TrimRight(s[i:end], ".:")
}

func endsLine(s string, i int) bool {
	i = blank.skip(clip(s, i), i)
	return i == len(s) || lineEnd[s[i]] || s[i] == '#'
}

func endsCommand(s string, i int) bool {
	return endsLine(s, i) || strings.HasPrefix(s[i:], " -")
}

var linePrefix = classOf(digits + " \t-+:|→")

// startsLine reports whether only indentation and line numbers precede s[i].
func startsLine(s string, i int) bool {
	i = linePrefix.skipBack(s, i)
	return i == 0 || s[i-1] == '\n' || backslash.has(s, i-2)
}

// closingQuote gives the end of the string that starts at s[i], or of its line.
// The opening quote q came after the given number of backslashes.
func closingQuote(s string, i int, q byte, escapes int) int {
	for i < len(s) {
		c := backslash.skip(s, i)
		if c == len(s) {
			return i
		}
		slashes := c - i
		switch {
		case s[c] == '\n', s[c] == '\r', s[c] == q && slashes <= escapes,
			(s[c] == 'n' || s[c] == 'r') && slashes%2 == 1:
			return i
		case s[c] == q && slashes%(2*escapes+2) == escapes:
			return c - escapes
		}
		i = c + 1
	}
	return i
}

// valueSecret judges the literal value that runs from i to the end of s.
func valueSecret(s string, i int, class nameClass) span {
	if class == headerName || class == cookieName {
		return headerSecret(s, i, class)
	}
	kind := secretKind(class, s[i:], literal)
	// A value with a fence in it is left to the rule for private keys.
	if kind == "" || strings.HasPrefix(s[i:], "----") {
		return span{}
	}
	return span{i, len(s), kindOf(s[i:], kind)}
}

var cookies = classOf(alnums + "-._~+/=:%; |")

// headerSecret matches the value of an Authorization or Cookie header at s[i].
// It keeps the scheme.
func headerSecret(s string, i int, class nameClass) span {
	if class == cookieName {
		_, value, _ := strings.Cut(s[i:cookies.skip(clip(s, i), i)], "=")
		if letter.count(value) == 0 || digit.count(value) == 0 || len(value) < 12 || !alnum[value[0]] {
			return span{}
		}
		return span{i, len(strings.TrimRight(s[:cookies.skip(s, i)], " ")), "cookie"}
	}
	class = tokenName
	if end := letter.skip(clip(s, i), i); end > i && strings.HasPrefix(s[end:], " ") {
		if containsFold(s[i:end], "basic", "bearer") && !lower.all(s[end+1:credential.skip(clip(s, end), end+1)]) {
			class = secretName
		}
		i = end + 1
	}
	return credentialAt(s, i, class)
}

// bearer matches the token after the word Bearer, outside a header too.
func bearer(s string, at int) span { return credentialAt(s, at+len("bearer "), tokenName) }

func credentialAt(s string, i int, class nameClass) span {
	value := s[i:credential.skip(clip(s, i), i)]
	if secretKind(class, value, literal) == "" || strings.HasPrefix(s[i+len(value):], "(") {
		return span{}
	}
	value = strings.TrimRight(s[i:credential.skip(s, i)], ".:")
	return span{i, i + len(value), kindOf(value, kindToken)}
}
