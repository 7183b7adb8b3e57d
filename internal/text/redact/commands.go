package redact

import "strings"

// userInfo holds the bytes seen before a URL's host, escaped as they should be or not.
var userInfo = classOf(alnums + "-._~%!$&*+=:@^#?()")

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
	switch {
	case strings.ContainsAny(user, "?#"), digit.has(password, 0) && strings.HasPrefix(password[digit.skip(password, 0):], "?"):
		return span{} // the @ is in the query
	case len(user) >= 20 && isRandom(user) && urlSafe.all(user):
		return span{from, from + end, kindOf(user, kindToken)}
	case !ok:
		return span{}
	}
	return passwordAt(s[:from+end], from+len(user)+1)
}

// passwordAt matches s[i:] in a place where nothing but a password can stand.
func passwordAt(s string, i int) span {
	if password := s[i:]; len(password) >= 2 && (password == "password" || password == "secret" || !isPlaceholder(clip(password, 0))) {
		return span{i, len(s), kindOf(password, kindPassword)}
	}
	return span{}
}

// curlPassword matches curl -u user:password.
func curlPassword(s string, at int) span {
	start, end := flagValue(s, at, " -u ", " --user ", " --user=")
	colon := strings.IndexByte(s[start:end], ':')
	if colon < 0 || strings.Contains(s[start:end], marker) {
		return span{}
	}
	return passwordAt(s[:end], start+colon+1)
}

// attachedPassword matches mysql -pPASSWORD.
func attachedPassword(s string, at int) span {
	if start, end := flagValue(s, at, " -p"); startsWord(s, at) {
		return passwordAt(s[:end], start)
	}
	return span{}
}

// separatePassword matches sshpass -p PASSWORD and docker login -p PASSWORD.
func separatePassword(s string, at int) span {
	start, end := flagValue(s, at, " -p ")
	if digit.all(strings.ReplaceAll(s[start:end], ":", "")) && hasPrefixFold(s[at:], "login") {
		return span{} // a port
	}
	return passwordAt(s[:end], start)
}

// arguments holds the bytes of a simple command. It ends at a pipe, a
// semicolon, a line break or a marker.
var arguments = classOf(alnums + " \t!#$%*+,-./:=?@^_~\\\"'")

// flagValue finds the value of one of the flags, near the start of the command
// at s[at]. It gives an empty range if there is none.
func flagValue(s string, at int, flags ...string) (start, end int) {
	command, _, _ := strings.Cut(s[at:arguments.skip(clip(s, at), at)], `\n`)
	for _, flag := range flags {
		i := strings.Index(command, flag)
		if i < 0 {
			continue
		}
		start = at + i + len(flag)
		s = clip(s, start+window)
		if open := backslash.skip(s, start); quote.has(s, open) {
			return open + 1, closingQuote(s, open+1, s[open], open-start)
		}
		return start, bare.skip(s, start)
	}
	return 0, 0
}
