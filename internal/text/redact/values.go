package redact

import (
	"bytes"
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
	if kind == "" || syn != literal && isCode(value, syn) || isPlaceholder(value) || namesSecret(value, syn) || isVersion(value) || isReference(value) {
		return ""
	}
	return kind
}

// namesSecret reports whether value is a variable, as in adminPassword or cfg.api_key.
func namesSecret(value string, syn syntax) bool {
	switch {
	case lastWordClass(value) == plainName || !identifier.all(value) || !letter.has(value, len(value)-1):
		return false
	case strings.Contains(value, "."), isConstant(value) && strings.Contains(value, "_"):
		return true
	case syn == literal && (upper[value[0]] || containsFold(value, "secretpass")):
		return false // people choose passwords such as MyDbPassword
	}
	return upper.count(value[1:]) > 0 && containsFold(value, "privatekey", "password", "token", "apikey")
}

var keyFiles = strings.Fields(".pem .key .crt .p8 .p12 .pfx .jks .json .txt id_rsa id_ecdsa id_ed25519")

// isReference reports whether value is a key's file or variable, or a form field's selector or rules.
func isReference(value string) bool {
	return endsInOneOf(value, keyFiles) || strings.HasPrefix(value, "os.environ/") ||
		(value[0] == '#' || strings.HasSuffix(value, "]")) && strings.Contains(value, "password") && digit.count(value) == 0 ||
		strings.HasPrefix(value, "required|") || strings.HasPrefix(value, "nullable|")
}

var sentenceText = classOf(lowers + digits + " ,.'!")

// isMessage reports whether value is what a form shows beside a field. Any other
// sentence may be a passphrase.
func isMessage(value string) bool {
	return upper.has(value, 0) && strings.Contains(value, " ") && sentenceText.all(value[1:]) &&
		containsFold(value, "password", "characters", "required", "invalid", "must ", "too short", "not match")
}

var wordsOnly = classOf(lowers + uppers + "-_./: ")

// repeatsName reports whether value only spells its name again, as in
// ACCESS_TOKEN = "access_token", or names the place where a secret is kept.
func repeatsName(name, value string) bool {
	if value == "" || len(value) > window || !wordsOnly.all(value) {
		return strings.EqualFold(name, value)
	}
	const mostExtra = 5 // letters, as in x-api-key or auth/wrong-password
	n, v := lastLetters(new([32]byte), name), lastLetters(new([32]byte), value)
	_, lastWord := cutLastWord(value)
	return bytes.HasSuffix(n, v) && lastWordClass(value) != plainName ||
		bytes.HasSuffix(v, n) && (len(v) == len(n) || len(v)-len(n) <= mostExtra && firstWord(name) != name) ||
		strings.Contains(value, "_") && bytes.Contains(n, v) ||
		hasSuffixFold(name, "secret") && isOneOf(lastWord, secretObjects) ||
		name == "secretKey" && lastWord == "password"
}

// extendsName reports whether a constant's value is words that include the last two
// of its name, as in OAUTH_CLIENT_SECRET = "client_secret_post". That holds only in
// code: in a .env file, people choose secrets of that form.
func extendsName(name, value string) bool {
	last := strings.LastIndexByte(name, '_')
	if last <= 0 || len(value) > window || !wordsOnly.all(value) {
		return false
	}
	words := name[strings.LastIndexByte(name[:last], '_')+1:]
	for i := range len(value) {
		if hasPrefixFold(value[i:], words) {
			return true
		}
	}
	return false
}

// secretObjects end the usual names of the objects in which a cluster keeps secrets.
var secretObjects = strings.Fields("creds credentials tls cert certs auth")

var versionText = classOf(alnums + ".-+*, <>=|^~")

// isVersion reports whether value is a dependency's version or range.
func isVersion(value string) bool {
	for _, protocol := range []string{"workspace:", "npm:", "file:", "link:", "catalog:", "github:"} {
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

// isEncodedKey reports whether value says how it is encoded, as frameworks' keys do.
func isEncodedKey(value string) bool {
	encoding, encoded, _ := strings.Cut(value, ":")
	return (encoding == "base64" || encoding == "hex") && len(encoded) >= 16 && base64Any.all(encoded)
}

func isHexKey(value string) bool {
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
	case hintName, ownedName:
		if isMadeUp(value) || class == ownedName && !spaced && len(value) >= 8 && !isConstant(value) && letter.count(value) > 0 {
			return kindSecret
		}
	case vagueName, keyName, keySetting:
		if isEncodedKey(value) || class != vagueName && isHexKey(value) || class == keySetting && isScrambled(value) ||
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
	if !alnum[value[0]] && value[0] != '/' && value[0] != '+' {
		return true
	}
	if syn == expression && (strings.HasPrefix(value, "0x") && len(value) <= len("0x")+16 || strings.Contains(value, "?.")) {
		return true
	}
	// In YAML, brackets and dots may be part of a password, which its digits give away.
	numbered := syn == scalar && digit.count(value) >= 3 && alnum.has(value, len(value)-1)
	if strings.ContainsAny(value, "([{<") {
		return !numbered
	}
	name := strings.TrimRight(value, "!")
	switch {
	case len(value) >= 16 && isRandom(value):
		return false
	case syn == scalar && strings.ContainsAny(value, ",|)]}>") && digit.count(value) == 0:
		return true // a union of types, or the end of an object
	case !identifier.all(name):
		return syn == expression && digit.count(value) == 0 && !strings.ContainsAny(value, "@#")
	case isConstant(name), isOneOf(name[:max(0, len(name)-1)], shortForPassword):
		return true
	case strings.ContainsAny(name, ".:"):
		return !numbered
	case syn == scalar && lower.all(name):
		return false
	}
	return digit.count(name) == 0 || digit.count(name) < 3 && hasWordOfCode(name)
}

// hasWordOfCode reports whether a word of name is one that variables and types
// with a digit have. Those that other words hold, as winter and monkey do, must start one.
func hasWordOfCode(name string) bool {
	for i := range len(name) {
		if wordStarts(name, i) && slices.ContainsFunc(shortWordsOfCode, func(w string) bool { return hasPrefixFold(name[i:], w) }) {
			return true
		}
	}
	return containsFold(name, "token", "secret", "password", "apikey", "base64", "b64")
}

var shortWordsOfCode = strings.Fields("key int uint float i64 u64 f64")

// shortForPassword are variables that come in numbered pairs, as in pw1 and pw2.
var shortForPassword = strings.Fields("pw pwd pass")

// nonValues stand where a secret could, and are types, keywords, states or labels.
var nonValues = strings.Fields(`true false null nil none undefined yes off string str text bytes bool boolean int
	number any object unknown optional required password secret token hidden masked missing empty unset
	include omit same-origin read write inherit await new not the latest next beta current-password new-password
	varchar hashed bcrypt passwd passwort kennwort contraseña senha wachtwoord`)

// isPlaceholder reports whether value stands for a secret that is elsewhere.
func isPlaceholder(value string) bool {
	switch value[0] {
	case '<', '{', '[', ' ', ',', ';', ')', '\\':
		if !isScrambled(value) {
			return true
		}
	case '(', '*':
		if !isScrambled(value) && (!isRandom(value) || strings.HasSuffix(value, ")")) {
			return true
		}
	case '+':
		if strings.HasSuffix(strings.TrimRight(value, " "), "+") { // between two strings
			return true
		}
	case '$':
		if name := value[1:]; !alnum[name[0]] || identifier.all(name) && (digit.count(name) < 2 || strings.Contains(name, "_")) || constant.all(name) || upper.skip(name, 0) > 3 {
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

// isScrambled reports whether s is long, and was drawn from letters, digits and
// punctuation alike, as the keys of WordPress and Django are.
func isScrambled(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		if a, b := s[i-1], s[i]; lower[a] != lower[b] || upper[a] != upper[b] || digit[a] != digit[b] {
			changes++
		}
	}
	return len(s) >= 32 && changes*2 > len(s) && symbol.count(s) >= 2 && digit.count(s) >= 2 && strings.Count(s, " ") < len(s)/10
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
