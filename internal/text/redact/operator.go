package redact

import "strings"

// An operator is what joins a name to its value.
type operator uint8

const (
	none    operator = iota
	equals           // = := => ?=
	colon            // JSON, YAML, a header, or a type
	paired           // name: N, value: V
	element          // <name>V</name>
	flag             // --name V, which may also be prose
	stated           // a place where only a value can stand, such as ENV N V
	called           // setName("V")
)

// operatorAfter reads what follows the name s[start:end], and gives where the value starts.
func operatorAfter(s string, start, end int) (value int, op operator) {
	s = clip(s, end+2*window)
	i := end
	if q := backslash.skip(s, i); quote.has(s, q) {
		i = q + 1
		if strings.HasPrefix(s[i:], "]") {
			i++
		}
	}
	if v := pairedValue(s, start, end); v > 0 {
		if inBlock, op := afterColon(s, v); op == stated {
			return inBlock, stated
		}
		return v, paired
	}
	i = pastBold(s, i)
	closed := i
	i = pastType(s, start, blank.skip(s, i))
	switch rest := s[i:]; {
	case rest == "", strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return 0, none
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "?="):
		return continued(s, i+2), equals
	case strings.HasPrefix(rest, ":-") && strings.HasSuffix(s[:start], "${"):
		return i + 2, stated
	case strings.HasPrefix(rest, "||"), strings.HasPrefix(rest, "??"):
		if v := blank.skip(s, i+2); isConstant(s[start:end]) && opensString(s, v) {
			return v, stated // the default of an environment variable
		}
		return 0, none
	case rest[0] == '(':
		if isSetter(s, start, end) && opensString(s, i+1) {
			return i + 1, called
		}
		return 0, none
	case rest[0] == '=':
		if i == end && blank.has(s, i+1) && isConstant(s[start:end]) {
			return 0, none // an empty variable, then a command
		}
		if i == end {
			return blank.skip(s, i+1), equals
		}
		return continued(s, i+1), equals
	case rest[0] == ':':
		if (i > closed || closed > end) && inTernary(s, start, end) {
			return 0, none
		}
		return afterColon(s, blank.skip(s, pastBold(s, i+1)))
	case rest[0] == '>' && start > 0 && s[start-1] == '<':
		return i + 1, element
	}
	return argumentAfter(s, start, end)
}

func opensString(s string, i int) bool { return quote.has(s, backslash.skip(s, i)) }

// pastBold passes over Markdown's mark at the end of a bold label.
func pastBold(s string, i int) int {
	if strings.HasPrefix(s[i:], "**") && !strings.HasPrefix(s[i:], "***") {
		return i + 2
	}
	return i
}

// pastType passes over the type in a declaration of C or Go, and the default in a prompt.
func pastType(s string, start, i int) int {
	for _, between := range []string{"[] ", "[None]"} {
		if strings.HasPrefix(s[i:], between) {
			return i + len(between)
		}
	}
	if strings.HasPrefix(s[i:], "string =") && !quote.has(s, start-1) {
		return i + len("string ")
	}
	return i
}

// continued gives the start of the value after an operator that ends at i. A
// formatter moves a long string to the next line.
func continued(s string, i int) int {
	i = blank.skip(s, i)
	if opensString(s, i) && breakAt(s, i) == 0 {
		return i
	}
	from, to := nextLine(s, i)
	if q := strings.IndexAny(s[from:to], quoting); q >= 0 {
		if open := backslash.skipBack(s, from+q); strings.HasSuffix(s[:open], "  ") && startsLine(s, open) {
			return open
		}
	}
	return i
}

// isSetter reports whether the function s[start:end] is given a secret, and not the name of one.
func isSetter(s string, start, end int) bool {
	name := s[start:end]
	first := firstWord(name)
	return strings.EqualFold(first, "set") || strings.EqualFold(first, "with") || strings.EqualFold(name, "password")
}

var (
	typeName   = classOf(alnums + "&_[]'| ")
	phraseText = classOf(alnums + " -_.")
)

// inTernary reports whether the name s[start:end] is in the first branch of a ? b : c.
func inTernary(s string, start, end int) bool {
	i := phraseText.skipBack(s, start)
	if q := backslash.skip(s, end); quote.has(s, q) {
		from := max(0, start-window)
		i = backslash.skipBack(s, from+max(0, strings.LastIndexByte(s[from:start], s[q])))
	}
	return strings.HasSuffix(s[:blank.skipBack(s, i)], "?")
}

// afterColon passes over a type, or in YAML an anchor or the header of a block.
func afterColon(s string, i int) (value int, op operator) {
	if t := typeName.skip(s, i); t > i && !quote[s[i]] && s[t-1] == ' ' && strings.HasPrefix(s[t:], "= ") {
		return t + 2, equals
	}
	if anchor := urlSafe.skip(s, i+1); strings.HasPrefix(s[i:], "&") && blank.has(s, anchor) {
		i = blank.skip(s, anchor)
	}
	if i < len(s) && (s[i] == '|' || s[i] == '>') {
		from, to := nextLine(s, len(s)-len(strings.TrimPrefix(s[i+1:], "-")))
		if v := from + strings.LastIndexByte(s[from:to], ' ') + 1; v > from && startsLine(s, v) {
			return v, stated
		}
	}
	return i, colon
}

var (
	labelGap = classOf(" \t:=\\" + quoting)
	pairGap  = classOf(" \t,\\" + quoting)
)

// pairedValue gives the start of V in a "name: N, value: V" pair whose N is
// s[start:end], or 0.
func pairedValue(s string, start, end int) int {
	label := labelGap.skipBack(s, start)
	if !hasSuffixFold(s[:label], "name") && !hasSuffixFold(s[:label], "key") || !strings.ContainsAny(s[label:start], ":=") {
		return 0
	}
	if v := valueField(s, pairGap.skip(s, end)); v > 0 {
		return v
	}
	from, to := nextLine(s, pastComment(s, end))
	for range 3 {
		v := valueInLine(s, from, to, column(s, letter.skipBack(s, label)))
		switch comment := strings.IndexByte(s[from:to], '#'); {
		case v > 0 && !strings.HasPrefix(s[labelGap.skip(s, v):], marker):
			return v
		case v == 0 && (comment < 0 || !startsLine(s, from+comment)):
			return 0
		}
		// After a comment, or in a diff after the old value, there may be another.
		from, to = nextLine(s, to)
	}
	return 0
}

// valueInLine gives the start of V if the line s[from:to] opens with "value: V",
// or 0. YAML puts that in the column of its name, whatever the gutter.
func valueInLine(s string, from, to, nameColumn int) int {
	for i := from; i < to; i++ {
		v := valueField(s, i)
		if v > 0 && (i == from || i-from == nameColumn && s[i-1] == ' ' || startsLine(s, i) || quote[s[i-1]] && startsLine(s, backslash.skipBack(s, i-1))) {
			return v
		}
	}
	return 0
}

// valueField gives the start of V if s[i:] is "value: V", in any syntax, or 0.
func valueField(s string, i int) int {
	if hasPrefixFold(s[i:], "parameter") {
		i += len("parameter")
	}
	if !hasPrefixFold(s[i:], "value") {
		return 0
	}
	rest := strings.TrimLeft(s[i+len("value"):], `\"' `)
	if rest == "" || rest[0] != ':' && rest[0] != '=' {
		return 0
	}
	return blank.skip(s, len(s)-len(rest)+1)
}

// setters end the names of functions that take a setting's name and its value or default.
var setters = strings.Fields("define env set put get property default header fetch variable config")

// argumentAfter finds a value that follows its name as the next argument of a
// command, a call or a directive.
func argumentAfter(s string, start, end int) (value int, op operator) {
	name := s[start:end]
	isFlag := name[0] == '-' && !strings.HasPrefix(name, "---")
	if quote.has(s, start-1) {
		if call := blank.skipBack(s, backslash.skipBack(s, start-1)) - 1; call >= 0 && s[call] == '(' {
			if isFlag || !endsInOneOf(s[:call], setters) {
				return 0, none
			}
			v := argumentStart(s, end)
			if v == 0 || !opensString(s, v) {
				return 0, none
			}
			return v, stated
		}
	}
	if !isFlag && !isDirective(s, start, end) {
		return 0, none
	}
	v := argumentStart(s, end)
	switch first := wordGap.skip(s, v); {
	case v == 0, first == len(s), s[first] == '-':
		return 0, none
	case isFlag && !strings.ContainsAny(s[end:v], ",-") && name != "--requirepass":
		return v, flag
	}
	return v, stated
}

// isDirective reports whether the name s[start:end] is being given the next word
// by a Dockerfile, a shell, a config command, SQL, Redis or a .netrc file.
func isDirective(s string, start, end int) bool {
	name := s[start:end]
	whole := start
	if start > 0 && (s[start-1] == '.' || s[start-1] == ':') { // profile.x.name, //registry/:name
		whole = fileName.skipBack(s, start-1)
	}
	word, at := wordBefore(s, whole)
	switch word {
	case "ENV", "SetEnv", "setenv", "setx", "-gx", "-Ux":
		return true
	case "define":
		return strings.HasSuffix(s[:at], "#") && opensString(s, blank.skip(s, end))
	}
	if followsConfigCommand(s, whole) {
		return true
	}
	if name == "requirepass" || name == "masterauth" {
		return startsLine(s, start)
	}
	if !strings.EqualFold(name, "password") || !blank.has(s, end) {
		return false
	}
	before := s[max(0, start-window):start]
	open := backslash.skip(s, pastLiteralPrefix(s, blank.skip(s, end)))
	if quote.has(s, open) && (containsFold(before, "create user", "alter user", "create role", "alter role") ||
		s[open] == '\'' && name == "PASSWORD" && word == strings.ToUpper(word)) {
		return true
	}
	_, to := nextArgument(s, end)
	field, _ := wordBefore(s, at)
	inEntry := startsLine(s, start) || field == "login" || field == "machine"
	return name == "password" && inEntry && containsFold(before, "machine ", "default login", "netrc") &&
		(endsLine(s, to) || blank.has(s, to) && isOneOf(s[to+1:lower.skip(s, to+1)], netrcFields))
}

var netrcFields = strings.Fields("login machine account port default")

// followsConfigCommand reports whether s[i] is the name in "config set N V" or
// "git config N V". Flags may come between.
func followsConfigCommand(s string, i int) bool {
	word, at := wordBefore(s, i)
	for range 3 {
		before, next := wordBefore(s, at)
		switch {
		case strings.EqualFold(word, "set"):
			return before == "configure" || strings.EqualFold(before, "config")
		case word == "config":
			return before == "git"
		case !strings.HasPrefix(word, "-") && !strings.HasPrefix(before, "--"):
			return false
		}
		word, at = before, next
	}
	return false
}
