package clients

import (
	"slices"
	"strings"
)

const (
	maxHandles     = 3
	maxHandleBytes = 2000
	maxKeyBytes    = 40
)

// Handles gives a tool's own ways to get more, each an exact and whole
// substring of the text: spill paths first, then cursors with their keys.
func Handles(resultText string) []string {
	var next, plain []string
	for i := 0; i < len(resultText); i++ {
		if c := resultText[i]; c != ':' && c != '=' && c != '>' {
			continue
		}
		k, ok := keyBefore(resultText, i)
		if !ok {
			continue
		}
		end, ok := valueAfter(resultText, i, k)
		if handle := resultText[k.start:end]; ok && len(handle) <= maxHandleBytes {
			if k.plain {
				plain = keepLatest(plain, handle)
			} else {
				next = keepLatest(next, handle)
			}
		}
		i = end - 1
	}
	handles := SpillPaths(resultText)
	for _, cursors := range [][]string{next, plain} {
		room := maxHandles - len(handles)
		handles = append(handles, cursors[max(0, len(cursors)-room):]...)
	}
	return handles
}

// keepLatest adds handle and drops the oldest: the last page's cursor is the one
// that leads on.
func keepLatest(handles []string, handle string) []string {
	if slices.Contains(handles, handle) {
		return handles
	}
	handles = append(handles, handle)
	return handles[max(0, len(handles)-maxHandles):]
}

// SpillPaths gives the files where a result says that the client put all of it.
func SpillPaths(text string) []string {
	var paths []string
	for _, opening := range known.spills {
		for rest := text; ; {
			_, after, ok := strings.Cut(rest, opening)
			if !ok {
				break
			}
			line := firstLine(after)
			if path := pathAt(line); path != "" {
				paths = keepLatest(paths, path)
			}
			rest = after[len(line):]
		}
	}
	return paths
}

// pathAt gives the path that line starts with. It may hold spaces.
func pathAt(line string) string {
	windows := len(line) > 2 && isLetter(line[0]) && hasPrefix(line[1:], `:\`, ":/")
	if !windows && !hasPrefix(line, "/", "~/", "./", `\\`) {
		return ""
	}
	ends := []string{". ", `"`, "</", " (", `\n`}
	if windows || line[0] == '\\' {
		ends = ends[:len(ends)-1]
	}
	for _, end := range ends {
		line, _, _ = strings.Cut(line, end)
	}
	if contains(line, "...", "…", "${", "%s") || len(line) > maxHandleBytes {
		return ""
	}
	return strings.TrimRight(line, " .])")
}

// The keys of cursors, in lower case and without separators.
var (
	nextKeys = setOf(`nextcursor endcursor nextpagecursor pagecursor aftercursor paginationcursor nextpagetoken pagetoken
		nexttoken paginationtoken continuationtoken nextcontinuationtoken continuationcursor nextcontinuation
		scrollid retrievalref retrievalreference retrievalid nextmarker nextlink`)
	// plainKeys also have meanings that are not about pages.
	plainKeys = setOf(`cursor continuation`)
)

// key is the name before a separator.
type key struct {
	start  int
	quoted bool
	prose  bool // written as several words
	plain  bool
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// keyBefore reads a cursor's key that ends at the separator text[sep].
func keyBefore(text string, sep int) (key, bool) {
	head := text[max(0, sep-maxKeyBytes):sep]
	offset := sep - len(head)
	quote := ""
	for _, q := range [...]string{`\"`, `"`, `'`, `" `} {
		if strings.HasSuffix(head, q) {
			head, quote = head[:len(head)-len(q)], strings.TrimSpace(q)
			break
		}
	}
	if !endsLikeKey(head) {
		return key{}, false
	}
	var k key
	found := false
	start := len(head)
	for words := range 3 { // the longest run of words that is a key
		if words > 0 {
			if start == 0 || head[start-1] != ' ' {
				break
			}
			start--
		}
		end := start
		for start > 0 && isName(head[start-1]) {
			start--
		}
		if start == end {
			break
		}
		name := strings.TrimPrefix(keySeparators.Replace(strings.ToLower(head[start:])), "x")
		if nextKeys[name] || plainKeys[name] {
			k, found = key{start: offset + start, prose: words > 0, plain: plainKeys[name]}, true
		}
	}
	before := text[:k.start]
	switch {
	case !found:
	case quote != "":
		found = strings.HasSuffix(before, quote) && (!k.plain || !inSource(before))
		k.start, k.quoted = k.start-len(quote), true
	case text[sep] == '>':
		found = strings.HasSuffix(before, "<")
		k.start--
	default:
		found = !strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "$") && !inSource(before)
	}
	return k, found
}

// endsLikeKey cheaply rules out nearly every separator.
func endsLikeKey(s string) bool {
	if len(s) < len("cursor") {
		return false
	}
	switch string([]byte{s[len(s)-2] | 0x20, s[len(s)-1] | 0x20}) {
	case "or", "en", "on", "id", "ef", "ce", "er", "nk":
		return true
	}
	return false
}

// inSource reports whether the line that before ends in is a numbered line, a
// line of a diff, a comment or a statement.
func inSource(before string) bool {
	before = before[max(0, len(before)-200):]
	line := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	if hasPrefix(line, "+", "//", "const ", "let ", "var ", "def ", "func ", "return ", "assert", "expect(") ||
		contains(line, " = ", " := ") && contains(line, "(", "{") {
		return true
	}
	if path, rest, ok := strings.Cut(line, ":"); ok && contains(path, ".") && !contains(path, " ") {
		line = rest
	}
	number := leading(line, isDigit)
	rest := line[len(number):]
	return number != "" && (hasPrefix(rest, "\t", "→", "|") || hasPrefix(rest, ":") && leading(rest[1:], isDigit) == "")
}

// notCursors are the values that stand for no cursor, or belong to code or CSS.
var notCursors = setOf(`null nil none undefined true false empty n/a string str int number any bytes optional
	cursor pointer default auto text move grab grabbing wait help crosshair not-allowed inherit progress
	col-resize row-resize ew-resize ns-resize zoom-in zoom-out`)

// valueAfter finds the end of the value after text[sep], and reports whether it
// is a whole cursor.
func valueAfter(text string, sep int, k key) (end int, ok bool) {
	start := sep + 1
	if text[sep] == ':' {
		start += len(leading(text[start:], func(c byte) bool { return c == ' ' }))
	}
	rest := text[start:]
	if text[sep] == '>' {
		value := leading(rest, func(c byte) bool { return c > ' ' && c != '<' })
		closing := "</" + text[k.start+1:sep+1]
		if !hasPrefix(rest[len(value):], closing) {
			return start + len(value), false
		}
		return start + len(value) + len(closing), plausible(value)
	}
	for _, quote := range [...]string{`\"`, `"`, `'`, "`"} {
		if inner, quoted := strings.CutPrefix(rest, quote); quoted {
			n, closed := quotedLength(inner, quote)
			if !closed {
				return start + len(quote) + n, false
			}
			return start + n + 2*len(quote), plausible(inner[:n]) && (!k.plain || !contains(inner[:n], " "))
		}
	}
	whole := leading(rest, func(c byte) bool { return c > ' ' && c < 0x7f && !strings.ContainsRune("\"'`\\,;&<>()[]{}", rune(c)) })
	after := rest[len(whole):]
	value := strings.TrimSuffix(whole, ".")
	if !plausible(value) || value[0] == '=' || strings.HasSuffix(value, ".") || hasPrefix(after, "…", "(", "[", "{", "<") && !hasPrefix(after, "</") {
		return start + len(whole), false
	}
	return start + len(value), isBareCursor(value, after, text[sep], k)
}

// isBareCursor tells a cursor without quotes from a variable or a word.
func isBareCursor(value, after string, sep byte, k key) bool {
	switch {
	case k.quoted:
		return value != "0" && leading(value, isDigit) == value
	case strings.ContainsAny(value, "0123456789=/"):
		return value != "0" && !hasPrefix(value, "int32", "int64", "uint", "u32", "u64", "i32", "i64")
	case !k.prose && (contains(strings.ToLower(value), "cursor", "token", ".") || hasPrefix(after, ",", ";", ")")):
		return false
	}
	return sep == '=' || (k.prose || !k.plain) && (after == "" || hasPrefix(after, "\n", "\r", `\n`, "]", ")", `"`))
}

func plausible(value string) bool {
	return value != "" && len(value) <= maxHandleBytes && !notCursors[strings.ToLower(value)] &&
		!hasPrefix(value, "$", "<", "%s", "%v", "%d") && !contains(value, "…", "...", "${") &&
		(value[0] != '{' || contains(value, ":"))
}

// quotedLength gives the length of s up to the closing quote, or else up to the
// end of the line.
func quotedLength(s, quote string) (n int, closed bool) {
	for n < len(s) && s[n] != '\n' {
		if strings.HasPrefix(s[n:], quote) {
			return n, true
		}
		if s[n] == '\\' {
			n++
		}
		n++
	}
	return min(n, len(s)), false
}
