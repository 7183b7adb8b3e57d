package terms

import (
	"strings"
	"testing"
)

// A change to any of these needs a new Version.
func TestIndex(t *testing.T) {
	for text, want := range map[string]string{
		"MAX_SIZE in a/b.go":                  "max size in a b go ",
		"x.parseHTTPReply(getID, getID)":      "x parsehttprepli getid getid · x pars http repli · get id ",
		"base64Encode A1B2C3":                 "base64encode a1b2c3 · base64 encod ",
		"用Redis缓存":                            "用 redi 缓 存 ",
		"\x1b[1;31mΟΔΟΣ\xffοδος":              "οδοσ οδοσ ",
		"Connections refused":                 "connect refus ",
		"résumé re\u0301sume\u0301 ｒｅｓｕｍｅ":    "resum resum resum ",
		"が か\u3099 ｶﾞ 한 \u1112\u1161\u11ab ½": "が が ガ 한 한 12 ",
		strings.Repeat("a", 70):               strings.Repeat("a", 64) + " ",
	} {
		if got := string(Index(text)); got != want {
			t.Errorf("Index(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLocate(t *testing.T) {
	far := strings.Repeat(" filler", 50) + " "
	for _, c := range []struct{ text, query, want string }{
		{"user id, then user_id", "user_id", "user_id"},
		{"parseConfigFile()", "configFile", "ConfigFile"},
		{"refused" + far + "Connection was refused", "connection refused", "Connection was refused"},
		{"the the the" + far + "Zebra", "the zebra", "Zebra"},
		{"we retried it", "why retry?", "retried"},
		{"U\u0308bersicht.md", "übersicht", "U\u0308bersicht"},
		{`{"a":"\u65e5\u672c\ud83d\ude00\nMake"}`, "本 make", `\u672c\ud83d\ude00\nMake`},
		{"检查数据库", "数据", "数据"},
		{"a => b", "=>", "=>"},
		{"nothing", "absent", ""},
		{"nothing", "", ""},
	} {
		start, end, ok := Parse(c.query).Locate(c.text)
		if got := c.text[start:end]; got != c.want || ok != (c.want != "") {
			t.Errorf("Locate(%q, %q) = %q, %v, want %q", c.text, c.query, got, ok, c.want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(`{"a":"\ud83d\u00e9\x fooBar\`, `"foo bar" é*`)
	f.Add("\x1b[0m数据\xff", "数 NEAR(")
	f.Fuzz(func(t *testing.T, text, query string) {
		if start, end, ok := Parse(query).Locate(text); ok && (start < 0 || start > end || end > len(text)) {
			t.Errorf("span %d:%d is outside %d bytes", start, end, len(text))
		}
		q := Parse(query)
		for _, word := range q.Words {
			word.Prefixed(true)
			word.Respellings()
			q.Replace(word, word.Divided()...)
		}
		indexed := " " + string(Index(text))
		for _, clause := range Parse(`"` + strings.NewReplacer(`"`, " ", "“", " ", "”", " ").Replace(text) + `"`).Words {
			if phrase := " " + strings.Join(clause.Forms[0], " ") + " "; !strings.Contains(text, "\x1b") && !strings.Contains(indexed, phrase) {
				t.Errorf("terms %q lack the text's own phrase %q", indexed, phrase)
			}
		}
	})
}

// Short ASCII words take a faster way, which must not depend on where they stand.
func TestIndexIsTheSameAtAnyPlace(t *testing.T) {
	const letters = "0ABCD9EFGHIJKLMNOPQZ"
	for size := 1; size <= len(letters); size++ {
		for pad := range 20 {
			for _, word := range []string{letters[:size], letters[:size] + "É"} {
				text := "→" + word + strings.Repeat("@", pad)
				if got, want := string(Index(text)), strings.ToLower(strings.ReplaceAll(word, "É", "e"))+" "; got != want {
					t.Fatalf("Index(%q) = %q, want %q", text, got, want)
				}
			}
		}
	}
}
