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
	keyName                // hmac_key: a hexadecimal value counts too
	keySetting             // APP_KEY: so does any long, made-up value
	hintName               // PASSWORD_FOR_X, existingSecret: perhaps only about a secret, so a value must not read as words
	ownedName              // DB_PASSWORD_BILLING: probably says whose it is, so any long value counts too
	tokenName              // token: also a lexer's word, so a value must look made up
	secretName             // client_secret, api_key
	passwordName           // may be any word
	headerName             // Authorization: a scheme, then the secret
	cookieName
	cursorName
)

// nameWords are the literals at which a secret's name is noticed.
var nameWords = []string{"pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie", "_pw", "_salt"}

// nameEndings classes a name by how its letters end. The first match holds.
var nameEndings = []struct {
	class   nameClass
	endings []string
}{
	{cursorName, strings.Fields(`cursor pagetoken pagingtoken paginationtoken nexttoken prevtoken previoustoken
		continuationtoken continuetoken resumetoken resumptiontoken synctoken cursortoken scrolltoken starttoken
		startingtoken deltatoken skiptoken forwardtoken backwardtoken aftertoken beforetoken offsettoken
		batchtoken marker continuation scrollid nextpage nextkey pagekey startkey evaluatedkey paginationkey`)},
	{plainName, strings.Fields(`bypass compass oldpwd publickey pubkey idempotencykey cachekey gpgkey sitekey publishablekey
		partitionkey sortkey rowkey foreignkey objectkey dedupkey dedupekey querykey lookupkey`)},
	{passwordName, strings.Fields("password passwd passphrase passcode pwd storepass keypass requirepass masterauth")},
	{secretName, strings.Fields(`secret apikey accesskey secretkey privatekey signingkey encryptionkey masterkey
		accountkey clientkey licensekey subscriptionkey secretkeybase keydata
		accesstoken refreshtoken authtoken apitoken bearertoken sessiontoken privatetoken bottoken`)},
	{tokenName, strings.Fields("token credential credentials apikeys")},
	{headerName, []string{"authorization"}},
	{cookieName, []string{"cookie"}},
	{vagueName, strings.Fields("key auth salt")},
}

type nameEnding struct {
	letters string
	class   nameClass
}

// endingsByLast is nameEndings by their last letter, in the same order.
var endingsByLast = func() (index [26][]nameEnding) {
	for _, group := range nameEndings {
		for _, letters := range group.endings {
			last := letters[len(letters)-1] - 'a'
			index[last] = append(index[last], nameEnding{letters, group.class})
		}
	}
	return index
}()

var (
	// nameQualifiers may follow the telling word and say whose it is, as in API_KEY_PROD.
	nameQualifiers = strings.Fields(`production prod staging dev test live local value old new root admin user master
		primary secondary replica readonly ro rw backup db app base64 b64 hex`)

	// nameAspects may follow it and name something else about it, as in PASSWORD_FILE.
	nameAspects = strings.Fields(`file path dir url uri endpoint id ids name names ref arn length len min max size count limit
		type kind hash hasher digest sha fingerprint checksum encoder algorithm alg header field label prefix param env var
		expiry expires expiration ttl timeout at date version regex re pattern chars charset policy error message msg hint
		placeholder text title address format mode method provider class selector location
		encoding encryption strategy scheme scope issuer audience rotation subject template prompt command cmd strength
		validator validators`)

	// namePlaces may do either: SECRET_BACKEND is the backend's secret, or says where secrets are kept.
	namePlaces = strings.Fields("source store backend region project namespace manager")

	// nameOpenings start a name that speaks of a secret and seldom holds one.
	nameOpenings = strings.Fields(`existing show hide forgot change reset confirm repeat invalid wrong missing enter toggle
		err error errcode label is has use`)

	// secretHolders end the settings that name an object in which a cluster keeps secrets.
	secretHolders = strings.Fields("pullsecret tlssecret certsecret credentialssecret passwordsecret")
)

// classify reads a name in any style: apiKey, API_KEY, x-api-key, "API key".
// Up to four words may follow the telling one.
func classify(name string) nameClass {
	name = name[max(0, len(name)-window):]
	if !containsFold(name, nameWords...) {
		return lastWordClass(name)
	}
	if hasSuffixFold(name, "existingSecret") {
		return plainName
	}
	holds := !isOneOf(firstWord(name), nameOpenings) && !endsInOneOf(name, secretHolders)
	sure, variable := holds, holds && isConstant(name)
	for following := 0; following <= 4 && name != ""; following++ {
		switch class := lastWordClass(name); {
		case class == plainName:
		case following > 0 && class >= headerName:
			return plainName
		case class == vagueName && (sure || following == 0):
			return keyClass(name)
		case sure:
			return class
		case variable && class == tokenName:
			return keySetting
		case variable && class > tokenName && firstWord(name) != name:
			return ownedName
		default:
			return weaken(class)
		}
		var word string
		name, word = cutLastWord(name)
		if isOneOf(word, nameAspects) {
			break
		}
		sure = sure && (isOneOf(word, nameQualifiers) || digit.all(word))
		variable = variable && !isOneOf(word, namePlaces)
	}
	return plainName
}

// weaken gives the class of a name that may only be about a secret.
func weaken(class nameClass) nameClass {
	switch class {
	case passwordName, secretName:
		return hintName
	case tokenName:
		return keyName
	}
	return class
}

// keyClass tells a bare "key", which is mostly a map's, from a key of something.
func keyClass(name string) nameClass {
	switch {
	case len(name) <= len("--key") || !hasSuffixFold(name, "key") && !hasSuffixFold(name, "salt"):
		return vagueName
	case isConstant(name):
		return keySetting
	}
	return keyName
}

func isOneOf(word string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && hasPrefixFold(word, w) })
}

func endsInOneOf(s string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return hasSuffixFold(s, ending) })
}

// wordStarts reports whether a word of a name starts at name[i].
func wordStarts(name string, i int) bool {
	return !alnum.has(name, i-1) || upper[name[i]] && lower[name[i-1]]
}

func firstWord(name string) string {
	name = strings.TrimLeft(name, "-_")
	end := min(1, len(name))
	for alnum.has(name, end) && !wordStarts(name, end) {
		end++
	}
	return name[:end]
}

func cutLastWord(name string) (before, word string) {
	i := len(name) - 1
	for !wordStarts(name, i) {
		i--
	}
	return strings.TrimRight(name[:i], "-_. "), name[i:]
}

// lastLetters gives the end of a name in lower case, without all but its letters.
func lastLetters(buf *[32]byte, name string) []byte {
	n := len(buf)
	for i := len(name) - 1; i >= max(0, len(name)-window) && n > 0; i-- {
		if letter[name[i]] {
			n--
			buf[n] = name[i] | 0x20
		}
	}
	return buf[n:]
}

// lastWordClass classes a name by its ending alone.
func lastWordClass(name string) nameClass {
	word := string(lastLetters(new([32]byte), name))
	if word == "" {
		return plainName
	}
	for _, ending := range endingsByLast[word[len(word)-1]-'a'] {
		if strings.HasSuffix(word, ending.letters) {
			return ending.class
		}
	}
	switch {
	case (hasSuffixFold(name, "_PASS") || hasSuffixFold(name, "_PW")) && (upper.count(name) > 0 || containsFold(name, "db_", "smtp_", "mail_", "admin_")),
		word == "pgpass", word == "dbpass", word == "sshpass", word == "smtppass":
		return passwordName
	case strings.HasSuffix(word, "pass") && name != "PASS":
		return tokenName
	}
	return plainName
}

// cursorWords name a cursor only when they are the whole name.
var cursorWords = strings.Fields("after before next prev previous page offset continue starting_after")

func isCursorName(name string) bool {
	return slices.Contains(cursorWords, name) || lastWordClass(name) == cursorName
}

var (
	nameGap    = classOf(" \t:=>\\*" + quoting)
	spacedName = classOf(alnums + "-_ ")
)

// followsCursorName reports whether the value at s[at] is given as a cursor.
func followsCursorName(s string, at int) bool {
	end := nameGap.skipBack(s, at)
	return isCursorName(s[urlSafe.skipBack(s, end):end]) || lastWordClass(s[spacedName.skipBack(s, end):end]) == cursorName
}
