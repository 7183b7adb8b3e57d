package redact

import "strings"

var (
	// bare holds the bytes of a value without quotes.
	bare       = classOf(alnums + "!#$%*+-./:=?@^_~([{<")
	credential = classOf(alnums + "-._~+/=:")
	afterName  = classOf(" \t\r\n:=?>*[(,\\" + quoting)
)

// assignment matches the value given to a secret's name, one of whose words is
// at s[at]: in the environment, a flag, a header, JSON, YAML, TOML, XML or code.
func assignment(s string, at int) span {
	if hasPrefixFold(s[at:], "tokens") {
		return span{} // a count, and by far the commonest candidate in a transcript
	}
	end := urlSafe.skip(s[:min(len(s), at+48)], at)
	if end == len(s) || !afterName[s[end]] {
		return span{}
	}
	start := urlSafe.skipBack(s, at)
	if backslash.has(s, start-1) && start < at {
		start++ // the n of \n
	}
	start = withoutSign(s, start, end)
	name := s[start:end]
	i, op := operatorAfter(s, start, end)
	if op == none || i == len(s) {
		return span{}
	}
	class := classIn(s, start, end, op)
	if class == plainName || class == cursorName {
		return span{}
	}
	tight := op == equals && i == end+1
	if class == tokenName && isConstant(name) && strings.HasSuffix(name, "_TOKEN") && tight {
		class = secretName
	}
	i = pastLiteralPrefix(s, i)
	open := backslash.skip(clip(s, i), i)
	if quote.has(s, open) && open-i <= 7 {
		if tight && strings.HasSuffix(s[:start], s[i:open+1]) {
			return span{} // the quote ends a string, as in "PASSWORD="+value
		}
		s = s[:closingQuote(s, open+1, s[open], open-i)]
		if tight && s[open] == '`' && strings.Contains(s[open:], " ") {
			return span{} // a shell runs it
		}
		if !tight && extendsName(name, s[open+1:]) {
			return span{}
		}
		return valueSecret(s, open+1, name, class)
	}
	if class == headerName || class == cookieName {
		return headerSecret(s, i, class)
	}

	opensLine := op == paired || opensSetting(s, start)
	read := func(s string) string {
		if tight || op >= flag || opensLine {
			return wholeValue(s, i, opensLine && isConstant(name))
		}
		return bareValue(s, i)
	}
	value, syn := read(clip(s, i)), expression
	switch rest := i + len(value); {
	case op == element:
		var closed bool
		value, _, closed = strings.Cut(clip(s, i)[i:], "</")
		if !closed || strings.ContainsAny(value, "<\r\n\\\"") {
			return span{}
		}
		syn = literal
	case op == stated, op == flag && class == passwordName && endsCommand(s, rest),
		tight && !strings.HasPrefix(s[rest:], ",") && isSetting(s, start, name, value):
		syn = literal
	case op == paired && strings.HasPrefix(s[blank.skip(s, rest):], "}"):
		syn = scalar
	case (op == paired || op == colon && (i > end+1 || !quote.has(s, start-1))) && opensLine && endsLine(s, rest):
		syn = scalar
		if isConstant(name) && !strings.Contains(value, ".") {
			syn = literal
		}
	}
	kind := secretKind(class, value, syn)
	if kind == "" || repeatsName(name, value) {
		return span{}
	}
	if op != element {
		value = read(s)
	}
	return span{i, i + len(value), kindOf(value, kind)}
}

// pastLiteralPrefix passes over what stands before a string's quote at s[i] and says how to read it.
func pastLiteralPrefix(s string, i int) int {
	for _, prefix := range []string{"b", "r", "E", "N", "[]byte("} {
		if j := i + len(prefix); strings.HasPrefix(s[i:], prefix) && (quote.has(s, j) || len(prefix) > 1 && backslash.has(s, j)) {
			return j
		}
	}
	return i
}

// opensSetting reports whether the name that ends with the word at s[start] is the
// first thing that its line says. Indentation shows that behind any gutter.
func opensSetting(s string, start int) bool {
	if strings.HasSuffix(s[:start], "  ") || strings.HasSuffix(s[:start], "export ") || startsLine(s, start) {
		return true
	}
	whole := dotted.skipBack(s, start)
	if backslash.has(s, whole-1) && whole < start {
		whole++ // the n of \n
	}
	return whole < start && startsLine(s, withoutSign(s, whole, start))
}

// withoutSign gives the start of the name s[start:end], less a diff's minus or
// the file and line that grep puts before a line of context.
func withoutSign(s string, start, end int) int {
	dash := start + strings.LastIndexByte(s[start:end], '-')
	if dash >= start && dash+1 < end && !strings.HasSuffix(s[:dash], "-") && (dash == start || digit[s[dash-1]]) && startsLine(s, dash+1) {
		return dash + 1
	}
	return start
}

// classIn classes the name s[start:end] with the help of what stands before it.
func classIn(s string, start, end int, op operator) nameClass {
	class := classify(s[start:end])
	switch {
	case op == called:
		return weaken(class)
	case class == ownedName && op == equals && blank.has(s, end):
		return hintName // a constant in code, such as EVENT_PASSWORD_CHANGED
	case start == 0:
	case s[start-1] == ' ' && (class == vagueName || class == tokenName):
		// The words before may belong to the name: "API key", "next page token".
		if wide := lastWordClass(s[spacedName.skipBack(s, start):end]); wide != plainName {
			return wide
		}
	case s[start-1] == '/' && op == colon:
		return weaken(class) // a path or a package
	}
	return class
}

// isSetting tells NAME=value in an environment, flag, query or connection
// string from a keyword argument in code.
func isSetting(s string, start int, name, value string) bool {
	if strings.ContainsAny(value, "([") && !isRandom(value) && digit.count(value) < 2 ||
		!isConstant(name) && lastWordClass(value) != plainName && !lower.all(value) {
		return false
	}
	// The last argument of a call may end its line too.
	argument := strings.HasSuffix(s[:start], "    ") || strings.HasSuffix(s[:start], ", ")
	variable := strings.Contains(value, ".") && (digit.count(value) < 3 || strings.Contains(value, ")")) ||
		argument && strings.Contains(value, "_") && digit.count(value) == 0
	return isConstant(name) || name[0] == '-' || start > 0 && strings.IndexByte("?&;", s[start-1]) >= 0 ||
		!variable && endsLine(s, start+len(name)+1+len(value))
}

// bareValue gives the unquoted value at s[i], less a sentence's punctuation.
func bareValue(s string, i int) string { return withoutStop(s[i:bare.skip(s, i)]) }

func withoutStop(value string) string {
	if strings.HasSuffix(value, "...") {
		return value
	}
	return strings.TrimRight(value, ".:")
}

// joiner holds the bytes that end a value in code, and may be inside a password.
var joiner = classOf("&;,|)]}>")

// wholeValue is bareValue for a setting, which goes on past punctuation unless
// another parameter or command starts there. In a line of its own, as in a .env
// file, an & starts no parameter.
func wholeValue(s string, i int, ownLine bool) string {
	end, next := i, i
	if ownLine && strings.HasSuffix(s[:i], "=") && strings.HasPrefix(s[i:], "&") {
		next++
	}
	for {
		stop := next
		for stop < len(s) && (bare[s[stop]] || s[stop] >= 0x80 && stop > i) {
			stop++
		}
		if stop == next || end > i && startsAnother(s, end, next, ownLine) {
			break
		}
		end, next = stop, pastJoiners(s, stop, ownLine)
	}
	return withoutStop(s[i:end])
}

// pastJoiners passes over the punctuation at s[i] that a password may hold.
func pastJoiners(s string, i int, ownLine bool) int {
	switch escaped := backslash.skip(clip(s, i), i); {
	case escaped > i && bare.has(s, escaped) && !lower[s[escaped]]: // not \n or the like
		return escaped
	case ownLine && strings.HasPrefix(s[i:], "'"):
		return i + 1
	}
	return joiner.skip(s, i)
}

// startsAnother reports whether the punctuation s[from:to] parts a value from
// the next parameter or command.
func startsAnother(s string, from, to int, ownLine bool) bool {
	marks, word := s[from:to], dotted.skip(clip(s, to), to)
	switch {
	case marks == "&&", marks == "||", strings.HasPrefix(s[to:], "</"):
		return true
	case strings.HasPrefix(s[word:], "=") && letter.has(s, to):
		return !ownLine || marks != "&" && !lower[s[to]]
	}
	return marks != "&" && letter.all(s[to:word]) && blank.has(s, word) && !endsLine(s, word)
}

func endsCommand(s string, i int) bool {
	return endsLine(s, i) || strings.HasPrefix(s[i:], " -")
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
		case q == '\'' && slashes == 0 && strings.HasPrefix(s[c:], "''") && alnum.has(s, c+2) && s[c-1] != q:
			c++ // SQL and YAML double a quote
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
func valueSecret(s string, i int, name string, class nameClass) span {
	if class == headerName || class == cookieName {
		return headerSecret(s, i, class)
	}
	kind := secretKind(class, s[i:], literal)
	// A value with a fence in it is left to the rule for private keys.
	if kind == "" || strings.HasPrefix(s[i:], "----") || repeatsName(name, s[i:]) || isMessage(s[i:]) {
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
