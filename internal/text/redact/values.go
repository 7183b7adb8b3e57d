package redact

import (
	"slices"
	"strings"
)

// A syntax says what else, other than a literal, a value could be.
type syntax uint8

const (
	literal    syntax = iota // quoted, or an environment variable's or a flag's value
	scalar                   // alone on its line after a colon: YAML, or a type
	expression               // perhaps code
)

// secretKind gives the kind of secret that value is under a name of the given
// class, or "" if it is none.
func secretKind(class nameClass, value string, syn syntax) string {
	value = clip(value, 0)
	if class == plainName || class == cursorName || len(value) < 3 {
		return ""
	}
	kind := kindUnder(class, value)
	if kind == "" || syn != literal && isCode(value, syn) || isPlaceholder(value) || namesSecret(value) {
		return ""
	}
	return kind
}

// namesSecret reports whether value is a variable, as in adminPassword or cfg.api_key.
func namesSecret(value string) bool {
	class := classify(value)
	return class != plainName && identifier.all(value) && letter.has(value, len(value)-1) &&
		(strings.Contains(value, ".") || upper.count(value[1:]) > 0 && containsFold(value, "privatekey", "password", "token", "apikey"))
}

// kindUnder asks of value what the class of its name demands.
func kindUnder(class nameClass, value string) string {
	spaced := strings.ContainsAny(value, " \t")
	madeUp := !spaced && len(value) >= 8 && (isRandom(value) || digit.count(value) >= 3 && letter.count(value) > 0)
	switch class {
	case passwordName:
		if !spaced || !containsFold(value, "pass", "must ", "invalid", "required", "the ") {
			return kindPassword
		}
	case secretName:
		if madeUp || !spaced && len(value) >= 6 && !isConstant(value) {
			return kindSecret
		}
	case vagueName:
		if madeUp && len(value) >= 20 && isRandom(value) && lower.count(value) > 0 && upper.count(value) > 1 &&
			base64Any.all(value) && !isID(value) && !isPhrase(value) {
			return kindSecret
		}
	default:
		if madeUp {
			return kindToken
		}
	}
	return ""
}

var (
	base64Any  = classOf(alnums + "+/=-_")
	constant   = classOf(uppers + digits + "_")
	identifier = classOf(alnums + "_.:?")
)

// isConstant reports whether s is written like an environment variable's name.
func isConstant(s string) bool { return constant.all(s) && upper.count(s) > digit.count(s) }

// isID reports whether s is a type, an underscore and a serial, as in call_Ab12.
func isID(s string) bool {
	n := lower.skip(s, 0)
	return n >= 2 && strings.HasPrefix(s[n:], "_")
}

// isCode reports whether an unquoted value reads as a variable or an expression.
func isCode(value string, syn syntax) bool {
	if !alnum[value[0]] && value[0] != '/' && value[0] != '+' || strings.ContainsAny(value, "([{<") {
		return true
	}
	name := strings.TrimRight(value, "!")
	switch {
	case len(value) >= 16 && isRandom(value):
		return false
	case !identifier.all(name):
		return syn == expression && digit.count(value) == 0 && !strings.ContainsAny(value, "@#")
	case strings.ContainsAny(name, ".:") || isConstant(name):
		return true
	case syn == scalar && lower.all(name):
		return false
	}
	return digit.count(name) == 0 || digit.count(name) < 3 && containsFold(name, "token", "key", "secret", "password", "64", "int")
}

// nonValues stand where a secret could, and are types, keywords or states.
var nonValues = strings.Fields(`true false null nil none undefined yes off string str text bytes bool boolean int
	number any object unknown optional required password secret token hidden masked missing empty unset
	include omit same-origin read write inherit await new not the`)

// isPlaceholder reports whether value stands for a secret that is elsewhere.
func isPlaceholder(value string) bool {
	switch value[0] {
	case '<', '{', '[', '(', '*', ' ', ',', ')', '\\':
		return true
	case '$':
		if name := value[1:]; !alnum[name[0]] || identifier.all(name) && digit.count(name) < 2 || constant.all(name) || upper.skip(name, 0) > 3 {
			return true
		}
	case '%':
		if len(value) < 4 || value[1] == '(' || value[len(value)-1] == '%' {
			return true
		}
	case '/', '~', '.':
		if strings.Contains(value, "/") && (!isRandom(value) || !base64Std.all(value)) {
			return true
		}
	}
	return alnum.count(value) == 0 || strings.Trim(value, "xX-") == "" || strings.HasPrefix(value, "!!") ||
		slices.ContainsFunc(nonValues, func(w string) bool { return len(w) == len(value) && strings.EqualFold(w, value) }) ||
		containsFold(value, "${", "$(", "{{", "://", `:\`, "...", "…", "***", "xxxxx", "redacted", "placeholder", "your_", "your-")
}

// isRandom reports whether s changes between lower case, upper case and digits
// more often than words and identifiers do.
func isRandom(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if lower[a] && upper[b] || letter[a] && digit[b] || digit[a] && letter[b] {
			changes++
		}
	}
	return changes >= 2 && changes*5 > len(s)
}
