package redact

import (
	"bytes"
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
	if kind == "" || syn != literal && isCode(value, syn) || isPlaceholder(value) || namesSecret(value) || isVersion(value) {
		return ""
	}
	return kind
}

// namesSecret reports whether value is a variable, as in adminPassword or cfg.api_key.
func namesSecret(value string) bool {
	class := lastWordClass(value)
	return class != plainName && identifier.all(value) && letter.has(value, len(value)-1) &&
		(strings.Contains(value, ".") || isConstant(value) && strings.Contains(value, "_") || upper.count(value[1:]) > 0 && containsFold(value, "privatekey", "password", "token", "apikey"))
}

var wordsOnly = classOf(lowers + uppers + "-_./: ")

// repeatsName reports whether value only spells its name again, as in
// ACCESS_TOKEN = "access_token", or names the place where a secret is kept.
func repeatsName(name, value string) bool {
	if len(value) > window || !wordsOnly.all(value) {
		return false
	}
	const mostExtra = 5 // letters, as in x-api-key or auth/wrong-password
	n, v := lastLetters(new([32]byte), name), lastLetters(new([32]byte), value)
	return bytes.HasSuffix(n, v) && lastWordClass(value) != plainName ||
		bytes.HasSuffix(v, n) && (len(v) == len(n) || len(v)-len(n) <= mostExtra && firstWord(name) != name) ||
		hasSuffixFold(name, "secret") && isOneOf(value[strings.LastIndexByte(value, '-')+1:], secretObjects)
}

// secretObjects end the usual names of the objects in which a cluster keeps secrets.
var secretObjects = strings.Fields("creds credentials tls cert certs auth")

var versionText = classOf(alnums + ".-+*, <>=|^~")

// isVersion reports whether value is a dependency's version or range.
func isVersion(value string) bool {
	for _, protocol := range []string{"workspace:", "npm:", "file:", "link:", "catalog:"} {
		if strings.HasPrefix(value, protocol) {
			return true
		}
	}
	number := strings.TrimLeft(value, "^~<>=v ")
	major := digit.skip(number, 0)
	switch rest := number[major:]; {
	case major == 0 || major > 4 || !versionText.all(rest):
		return false
	case rest == "":
		return number != value && major <= 2
	default:
		minor := max(digit.skip(rest, 1), min(2, len(rest)))
		return rest[0] == '.' && minor <= 4 && !alnum.has(rest, minor) && (digit.has(rest, 1) || rest[1:] == "x" || rest[1:] == "*")
	}
}

var (
	hexadecimal = classOf(digits + "abcdefABCDEF")
	symbol      = classOf("!@#$%^&*;")
	slug        = classOf(lowers + digits + "-_./:")
)

// isMadeUp reports whether value is neither a word, a number nor words joined into a name.
func isMadeUp(value string) bool {
	joined := slug.all(value) && !alnum.all(value) || isConstant(value) && strings.Contains(value, "_")
	return len(value) >= 6 && !strings.ContainsAny(value, " \t") && letter.count(value) > 0 && (!joined || !isPhrase(value)) &&
		(digit.count(value)+symbol.count(value[:len(value)-1]) > 0 || len(value) >= 16 && isRandom(value))
}

// isKeyMaterial reports whether value is a key in hexadecimal, or says that it is one in base64.
func isKeyMaterial(value string) bool {
	if encoded, ok := strings.CutPrefix(value, "base64:"); ok {
		return len(encoded) >= 16 && base64Any.all(encoded)
	}
	value = strings.TrimPrefix(value, "0x")
	return len(value) >= 24 && hexadecimal.all(value) && letter.count(value) > 0
}

// kindUnder asks of value what the class of its name demands.
func kindUnder(class nameClass, value string) string {
	spaced := strings.ContainsAny(value, " \t")
	madeUp := !spaced && len(value) >= 8 && (isRandom(value) || digit.count(value) >= 3 && letter.count(value) > 0)
	switch class {
	case passwordName:
		if !spaced || !containsFold(value, "pass", "must ", "invalid", "required", "the ", "enter ", "please", "at least", "your ", "should ", "can't", "cannot") {
			return kindPassword
		}
	case secretName:
		if madeUp || !spaced && len(value) >= 6 && !isConstant(value) {
			return kindSecret
		}
	case hintName:
		if isMadeUp(value) {
			return kindSecret
		}
	case vagueName, keyName, keySetting:
		if class != vagueName && isKeyMaterial(value) ||
			class == keySetting && len(value) >= 16 && base64Any.all(value) && isMadeUp(value) && !isPhrase(value) {
			return kindSecret
		}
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
	case syn == scalar && strings.ContainsAny(value, ",|)]}>") && digit.count(value) == 0:
		return true // a union of types, or the end of an object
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
	include omit same-origin read write inherit await new not the latest current-password new-password`)

// isPlaceholder reports whether value stands for a secret that is elsewhere.
func isPlaceholder(value string) bool {
	switch value[0] {
	case '<', '{', '[', '(', '*', ' ', ',', ';', ')', '\\':
		return true
	case '+':
		if strings.HasSuffix(strings.TrimRight(value, " "), "+") { // between two strings
			return true
		}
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
		isOneOf(value, nonValues) ||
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
