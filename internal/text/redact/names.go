package redact

import (
	"slices"
	"strings"
)

// A nameClass says how strongly a name suggests that its value is a secret.
type nameClass uint8

const (
	plainName    nameClass = iota
	vagueName              // key, auth: often something else, so only a random value counts
	tokenName              // token: also a lexer's word, so a value must look made up
	secretName             // client_secret, api_key
	passwordName           // may be any word
	headerName             // Authorization: a scheme, then the secret
	cookieName
	cursorName
)

// nameWords are the literals at which a secret's name is noticed.
var nameWords = []string{"pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie"}

// nameEndings classes a name by how its letters end. The first match holds.
var nameEndings = []struct {
	class   nameClass
	endings []string
}{
	{cursorName, strings.Fields(`cursor pagetoken pagingtoken paginationtoken nexttoken prevtoken previoustoken
		continuationtoken continuetoken resumetoken resumptiontoken synctoken cursortoken scrolltoken starttoken
		startingtoken deltatoken skiptoken forwardtoken backwardtoken aftertoken beforetoken offsettoken
		batchtoken marker continuation scrollid nextpage nextkey pagekey startkey evaluatedkey paginationkey`)},
	{plainName, strings.Fields("bypass compass oldpwd publickey pubkey idempotencykey cachekey")},
	{passwordName, strings.Fields("password passwd passphrase passcode pwd")},
	{secretName, strings.Fields(`secret apikey accesskey secretkey privatekey signingkey encryptionkey masterkey
		accountkey clientkey licensekey subscriptionkey secretkeybase keydata
		accesstoken refreshtoken authtoken apitoken bearertoken sessiontoken privatetoken bottoken`)},
	{tokenName, strings.Fields("token credential credentials")},
	{headerName, []string{"authorization"}},
	{cookieName, []string{"cookie"}},
	{vagueName, strings.Fields("key auth")},
}

// nameQualifiers may follow the telling word, as in API_KEY_PROD.
var nameQualifiers = strings.Fields("production prod staging dev test live value old new")

// classify reads a name in any style: apiKey, API_KEY, x-api-key, "API key".
func classify(name string) nameClass {
	var buf [32]byte
	n := len(buf)
	for i := len(name) - 1; i >= 0 && n > 0; i-- {
		if letter[name[i]] {
			n--
			buf[n] = name[i] | 0x20
		}
	}
	word := string(buf[n:])
	for _, q := range nameQualifiers {
		word = strings.TrimSuffix(word, q)
	}
	if word == "" {
		return plainName
	}
	for _, group := range nameEndings {
		for _, ending := range group.endings {
			if ending[len(ending)-1] == word[len(word)-1] && strings.HasSuffix(word, ending) {
				return group.class
			}
		}
	}
	switch {
	case strings.HasSuffix(name, "_PASS"), word == "pgpass", word == "dbpass", word == "sshpass", word == "smtppass":
		return passwordName
	case strings.HasSuffix(word, "pass") && name != "PASS":
		return tokenName
	}
	return plainName
}

// cursorWords name a cursor only when they are the whole name.
var cursorWords = strings.Fields("after before next prev previous page offset continue starting_after")

func isCursorName(name string) bool {
	return slices.Contains(cursorWords, name) || classify(name) == cursorName
}

var (
	nameGap    = classOf(" \t:=>\\*" + quoting)
	spacedName = classOf(alnums + "-_ ")
)

// followsCursorName reports whether the value at s[at] is given as a cursor.
func followsCursorName(s string, at int) bool {
	end := nameGap.skipBack(s, at)
	return isCursorName(s[urlSafe.skipBack(s, end):end]) || classify(s[spacedName.skipBack(s, end):end]) == cursorName
}
