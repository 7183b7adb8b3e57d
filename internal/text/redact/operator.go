package redact

import (
	"slices"
	"strings"
)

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
)

// operatorAfter reads what follows the name s[start:end], and gives where the value starts.
func operatorAfter(s string, start, end int) (value int, op operator) {
	s = clip(s, end+window)
	i := end
	if q := backslash.skip(s, i); quote.has(s, q) {
		i = q + 1
		if strings.HasPrefix(s[i:], "]") {
			i++
		}
	}
	if v := pairedValue(s, start, end); v > 0 {
		return v, paired
	}
	closed := i
	i = blank.skip(s, i)
	switch rest := s[i:]; {
	case rest == "", strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return 0, none
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "?="):
		return blank.skip(s, i+2), equals
	case rest[0] == '=':
		if i == end && blank.has(s, i+1) && isConstant(s[start:end]) {
			return 0, none // an empty variable, then a command
		}
		return blank.skip(s, i+1), equals
	case rest[0] == ':':
		if (i > closed || closed > end) && inTernary(s, start) {
			return 0, none
		}
		return afterColon(s, blank.skip(s, i+1))
	case rest[0] == '>' && start > 0 && s[start-1] == '<':
		return i + 1, element
	}
	return argumentAfter(s, start, end)
}

var (
	typeName   = classOf(alnums + "&_[]")
	phraseText = classOf(alnums + " -_.")
)

// inTernary reports whether the name at s[start] is in the first branch of a ? b : c.
func inTernary(s string, start int) bool {
	i := wordGap.skipBack(s, phraseText.skipBack(s, start))
	return i > 0 && s[i-1] == '?'
}

// afterColon passes over a type, or the header of a YAML block.
func afterColon(s string, i int) (value int, op operator) {
	if t := typeName.skip(s, i); strings.HasPrefix(s[t:], " = ") {
		return t + 3, equals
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
	from, to := nextLine(s, end)
	for i := from; i < to; i++ {
		if v := valueField(s, i); v > 0 && (i == from || startsLine(s, i) || quote[s[i-1]] && startsLine(s, backslash.skipBack(s, i-1))) {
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
	rest := strings.TrimLeft(s[i+len("value"):], `\" `)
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
			if isFlag || !slices.ContainsFunc(setters, func(f string) bool { return hasSuffixFold(s[:call], f) }) {
				return 0, none
			}
			v := argumentStart(s, end)
			if v == 0 || !quote.has(s, backslash.skip(s, v)) {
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
	case "set", "SET":
		word, _ = wordBefore(s, at)
		if word == "configure" || strings.EqualFold(word, "config") {
			return true
		}
	}
	if name == "requirepass" || name == "masterauth" {
		return startsLine(s, start)
	}
	if !strings.EqualFold(name, "password") || !blank.has(s, end) {
		return false
	}
	before := s[max(0, start-window):start]
	from, to := nextArgument(s, end)
	if from > 0 && s[from-1] == '\'' {
		return containsFold(before, "create user", "alter user", "create role", "alter role") || name == "PASSWORD" && word == strings.ToUpper(word)
	}
	field, _ := wordBefore(s, at)
	inEntry := startsLine(s, start) || field == "login" || field == "machine"
	return name == "password" && inEntry && containsFold(before, "machine ", "default login", "netrc") &&
		(endsLine(s, to) || strings.HasPrefix(s[to:], " login "))
}
