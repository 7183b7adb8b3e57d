package redact

import (
	"slices"
	"strings"
)

// userInfo holds the bytes seen before a URL's host, escaped as they should be or not.
var userInfo = classOf(alnums + "-._~%!$&*+=:@^#?();,")

// urlPassword matches the password in scheme://user:password@host, or a token
// that stands there alone.
func urlPassword(s string, at int) span {
	from := at + len("://")
	authority := s[from:userInfo.skip(s, from)] // ends at the next slash, so no byte is read twice
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		return span{}
	}
	user, password, ok := strings.Cut(authority[:end], ":")
	port := digit.skip(password, 0)
	switch {
	case strings.ContainsAny(user, "?#;,"), port > 0 && port < len(password) && strings.IndexByte("?;,", password[port]) >= 0:
		return span{} // the @ is in the query, or in what follows the URL
	case len(user) >= 20 && isRandom(user) && urlSafe.all(user):
		return span{from, from + end, kindOf(user, kindToken)}
	case !ok:
		return span{}
	}
	return passwordAt(s[:from+end], from+len(user)+1)
}

// dataSourcePassword matches the password in user:password@tcp(host), as Go's MySQL driver takes it.
func dataSourcePassword(s string, at int) span {
	from := userInfo.skipBack(s, at)
	colon := strings.LastIndexByte(s[from:at], ':')
	if colon <= 0 || !urlSafe.has(s, from+colon-1) {
		return span{}
	}
	return passwordAt(s[:at], from+colon+1)
}

// passwordAt matches s[i:] in a place where nothing but a password can stand.
func passwordAt(s string, i int) span {
	if password := s[i:]; len(password) >= 2 && (password == "password" || password == "secret" || !isPlaceholder(clip(password, 0))) {
		return span{i, len(s), kindOf(password, kindPassword)}
	}
	return span{}
}

// A program takes a password after a flag whose name does not say so.
type program struct {
	name     string // how its name starts
	flags    []string
	attached bool   // the password must touch the flag
	after    string // what parts it from a user's name in the same argument
}

var programs = []program{
	{name: "curl", flags: []string{"-u", "--user", "--proxy-user"}, after: ":"},
	{name: "mysql", flags: []string{"-p"}, attached: true},
	{name: "mariadb", flags: []string{"-p"}, attached: true},
	{name: "sshpass", flags: []string{"-p"}},
	{name: "login", flags: []string{"-p"}},
	{name: "mongo", flags: []string{"-p"}},
	{name: "redis-cli", flags: []string{"-a"}},
	{name: "sqlcmd", flags: []string{"-P"}},
	{name: "ldap", flags: []string{"-w"}},
	{name: "smbclient", flags: []string{"-U"}, after: "%"},
	{name: "openssl", flags: []string{"-pass", "-passin", "-passout"}, after: "pass:"},
}

// findTests are the arguments of find that start with -p.
var findTests = strings.Fields("-print -print0 -printf -prune -perm -path")

// match looks for the password near the start of the command at s[at].
func (p program) match(s string, at int) span {
	const longestSuffix = 7 // as in mysqlimport
	end := lower.skip(clip(s, at), at+len(p.name))
	if !startsWord(s, at) || !strings.HasPrefix(s[at:], p.name) || end-at-len(p.name) > longestSuffix || !wordGap.has(s, end) || isOperand(s, at) {
		return span{}
	}
	s = clip(s, at+2*window)
	for end < at+2*window {
		var start int
		start, end = nextArgument(s, end)
		if end == 0 {
			break
		}
		for _, flag := range p.flags {
			rest, ok := strings.CutPrefix(s[start:end], flag)
			if !ok || slices.Contains(findTests, s[start:end]) {
				continue
			}
			switch from := start + len(flag); {
			case rest == "" && p.attached:
				if open := backslash.skip(s, end); quote.has(s, open) && !quote.has(s, start-1) && !endsLine(s, open+1) {
					return p.password(s[:closingQuote(s, open+1, s[open], open-end)], open+1)
				}
			case rest == "":
				from, to := nextArgument(s, end)
				return p.password(s[:to], from)
			case len(flag) == 2:
				return p.password(s[:end], from)
			case rest[0] == '=':
				return p.password(s[:end], from+1)
			}
		}
	}
	return span{}
}

var ports = classOf(digits + ":.")

// password judges the flag's value, which runs from i to the end of s.
func (p program) password(s string, i int) span {
	value := s[i:]
	user, _, ok := strings.Cut(value, p.after)
	isPort := ports.all(value) && (strings.Contains(value, ":") || p.name == "login")
	if !ok || isPort || strings.HasPrefix(value, "-") || strings.Contains(value, marker) {
		return span{}
	}
	return passwordAt(s, i+len(user)+len(p.after))
}

// operandAfter lists words after which a program's name is a folder's, a
// container's or a package's.
var operandAfter = strings.Fields("--name -name -iname -user -group -path find install logs")

// takesNames lists commands whose arguments are never a command.
var takesNames = strings.Fields("mkdir cp mv rm ls du tar rsync chown chmod grep rg cargo journalctl systemctl")

func isOperand(s string, at int) bool {
	if at > 0 && s[at-1] == '/' {
		return !strings.HasSuffix(s[:at], "bin/") && !strings.HasSuffix(s[:at], "./")
	}
	word, start := wordBefore(s, at)
	if slices.Contains(operandAfter, word) {
		return true
	}
	for range 4 {
		if word == "" || !blank.all(s[start+len(word):at]) {
			break
		}
		if slices.Contains(takesNames, word) {
			return true
		}
		at = start
		word, start = wordBefore(s, at)
	}
	return false
}

// nextArgument gives the argument after the one whose text ends at i, without
// its quotes, or zeros. The command may be a shell's, or a list in code or YAML.
func nextArgument(s string, i int) (start, end int) {
	start = argumentStart(clip(s, i+window), i)
	if start == 0 {
		return 0, 0
	}
	if open := backslash.skip(clip(s, start), start); quote.has(s, open) {
		return open + 1, closingQuote(s, open+1, s[open], open-start)
	}
	if value := wholeValue(s, start, false); value != "" {
		return start, start + len(value)
	}
	return 0, 0
}

// argumentStart is like nextArgument, but gives only the start, with any quote.
func argumentStart(s string, i int) int {
	j := i
	if q := backslash.skip(s, i); quote.has(s, q) {
		j = q + 1
		if comma := blank.skip(s, j); strings.HasPrefix(s[comma:], ",") {
			return nextElement(s, comma+1, s[i:j])
		}
	}
	k := blank.skip(s, j)
	if k > j && !endsLine(s, k) || k > j && quote.has(s, backslash.skip(s, k)) && breakAt(s, k) == 0 {
		return k
	}
	from, to := nextLine(s, j)
	line := s[from:to]
	if k > j && backslash.has(s, k) { // a continued line
		if flag := strings.Index(line, " -"); flag >= 0 && startsLine(s, from+flag+1) {
			return from + flag + 1
		}
		return 0
	}
	if item := strings.LastIndex(line, "- "); item >= 0 && startsLine(s, from+item) && isListItem(s, i) {
		return from + item + 2
	}
	return 0
}

// nextElement gives the start of the string that follows a list's comma. It
// opens with mark, which is a quote and its escapes.
func nextElement(s string, i int, mark string) int {
	if j := blank.skip(s, i); strings.HasPrefix(s[j:], mark) {
		return j
	}
	from, to := nextLine(s, i)
	if open := strings.Index(s[from:to], mark); open >= 0 && startsLine(s, from+open) {
		return from + open
	}
	return 0
}

// isListItem reports whether the word that ends at s[i] is an item of a YAML list.
func isListItem(s string, i int) bool {
	_, start := wordBefore(s, i)
	return strings.HasSuffix(strings.TrimRight(s[:start], `\`+quoting), "- ")
}

// identifiedBy matches the password in SQL's IDENTIFIED [WITH plugin] BY 'password'.
func identifiedBy(s string, at int) span {
	end := at + len("identified")
	for range 3 {
		var start int
		start, end = nextArgument(clip(s, at), end)
		if end == 0 {
			break
		}
		if strings.EqualFold(s[start:end], "by") {
			start, end = nextArgument(s, end)
			inStatement := containsFold(s[max(0, at-window):at], "create user", "alter user", "grant ")
			if quote.has(s, start-1) && (s[at] == 'I' || inStatement) || inStatement && isMadeUp(s[start:end]) {
				return passwordAt(s[:end], start)
			}
			break
		}
	}
	return span{}
}

var (
	pgpassField = classOf(alnums + "-_.*@")
	hostName    = classOf(alnums + "-_.*/")
)

// pgpass matches a line host:port:database:user:password, whose port follows s[at].
func pgpass(s string, at int) span {
	host := hostName.skipBack(s, at)
	if backslash.has(s, host-1) && host < at {
		host++ // the n of \n
	}
	if host == at || !startsLine(s, host) && !quote.has(s, host-1) {
		return span{}
	}
	i := at
	for field := range 3 {
		end := pgpassField.skip(clip(s, at), i+1)
		if end == i+1 || !strings.HasPrefix(s[end:], ":") || field == 0 && s[i+1] != '*' && !digit.all(s[i+1:end]) {
			return span{}
		}
		i = end
	}
	end := i + 1 + len(wholeValue(clip(s, i), i+1, true))
	if !endsLine(s, end) {
		return span{}
	}
	return passwordAt(s[:end], i+1)
}
