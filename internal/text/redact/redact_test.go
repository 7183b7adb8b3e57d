package redact

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

const (
	random  = "q7Zt4Kw9" + "Xb2Lm8Rv" + "5Nc3Hj6P" + "d1Fg0SyA" + "e4Ui"
	webTok  = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiI0MiJ9." + random
	keyLine = "MIIE" + random + "+/" + "a8Bc7De6Fg5Hi4Jk3Lm2No"
	begin   = "-----BEGIN RSA PRIVATE" + " KEY-----"
	end     = "-----END RSA PRIVATE" + " KEY-----"
)

// In each case, «kind|secret» marks what must go.
var cases = []string{
	"use «anthropic-key|sk-" + "ant-api03-" + random + "».",
	"OPENAI_API_KEY=«openai-key|sk-" + "proj-" + random + "»\nnext",
	"a\n«github-token|ghp" + "_" + random + "»\n«aws-key|AKIA" + "Q7ZT4KW9XB2LM8RV» «google-key|AIza" + random + "»",
	"-«gitlab-token|glpat" + "-" + random + "» \x1b[32m«npm-token|npm" + "_" + random + "»",
	"«slack-token|xoxb" + "-123456789012-" + random + "» «stripe-key|sk_" + "live_" + random + "» «huggingface-token|hf" + "_" + random + "»",
	"open «unelide-token|unelide" + "_QZTKWXBLMRVNCHJPDFGSYAEUIA» or «unelide-token|unelide" + "_Q7ZT4KW3XB2LM6RV5NC3HJ6PD2», not unelide_search",
	"got «jwt|" + webTok + "».",
	`curl -H "Authorization: Bearer «token|` + random + `»" -H 'Authorization: Basic «token|dXNlcjpwYXNz»'`,
	"Cookie: «cookie|sid=" + random + "; a=b»\n",
	"postgres://app:«password|p@ss" + "w0rd»@db:5432/x redis://:«password|hunter»@cache",
	"curl -s -u bob:«password|hunter» x; mysql -u root -p«password|hunter» db; sshpass -p '«password|a b c»' ssh",
	"tool --password «password|hunter» --token=«token|" + random + "» --api-key «secret|" + random + "»",
	"DB_PASSWORD=«password|hunter»\nexport AWS_SECRET_ACCESS_KEY=«secret|/" + random + "»\nDB_PASS=«password|hunter»",
	"db:\n  password: «password|hunter»\n  token: «token|" + random + "»\n",
	"- name: DB_PASSWORD\n  value: \"«password|hunter»\"",
	`{"client_secret": "«secret|very-private»", "password":"«password|a\"b c»"}`,
	`password = '«password|correct horse»'; apiKey := "«secret|` + random + `»"; secret: str = "«secret|abcdefgh»"`,
	`Server=x;Password=«password|hunter»;Db=y <password>«password|hunter»</password> env["API_KEY"] = "«secret|abc123def»"`,
	"login failed, password=«password|hunter2» user=bob; API key: «secret|" + random + "»",
	begin + "\n«private-key|" + keyLine + "»\n«private-key|" + keyLine + "»\n«private-key|Ab==»\n" + end + "\nafter",
	"  1→" + begin + "\r\n  2→«private-key|" + keyLine + "»\r\n  3→«private-key|q7Zt4Kw9Xb»",
	"cut\nk.pem:8:«private-key|" + keyLine + "»\nk.pem:9:«private-key|AbCd9w==»\nk.pem:10:" + end,
	`"private_key": "` + begin + `\n«private-key|` + keyLine + `»\n` + end + `\n"`,
	`{"next_page_token":"«anthropic-key|sk-` + "ant-" + random + `»"}`,
	"\x1b[31mDB_PASS\x1b[0mWORD\x1b[0m=\x1b[32m«password|hun\x1b[1mter»\x1b[0m next",
	"DB_PASSWORD=«password|a&b;c»\n?password=«password|hunter»&user=bob PASSWORD=«password|hunter»;echo done",
	`run ["mysql", "--password", "«password|hunter»", "shop"]`,

	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8 id 123e4567-e89b-12d3-a456-426614174000",
	`{"key":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","id":"toolu_01` + random + `"}`,
	"max_tokens=4096 token := lexer.Next()\n  password: string\n  token: Token;\nconnect(password=password, token=cfg.token)",
	"TOKEN=$TOKEN PASSWORD=${PW} api_key: <key> secret: ${{ secrets.X }} Bearer $TOKEN https://u:$PW@h PWD=/home/me",
	"--- PASS: TestFoo123 (0.01s)\nif password == other {\nsecret = os.environ[\"X\"]\nuse --password to set it",
	"sk-learn-compatible-estimator task-" + random + " git@host:a/b https://host:8080/a@b mkdir -p x",
	`env = append(env, "PASSWORD="+pw); c := Cert{PrivateKey: testP256PrivateKey}; u = "<user>:<password>@host"`,
	`const fence = "` + begin + `"` + "\nfunc parse() {}",
	`{"next_page_token":"` + webTok + `","nextToken":"` + random + `","cursor":"` + webTok + `","after":"` + webTok + `"}`,
	"?pageToken=" + random + " --starting-token " + webTok + " Next page token: " + random + " resume_token: " + webTok,
}

func split(c string) (in, want string) {
	for {
		before, rest, ok := strings.Cut(c, "«")
		in, want = in+before, want+before
		if !ok {
			return in, want
		}
		kind, rest, _ := strings.Cut(rest, "|")
		secret, rest, _ := strings.Cut(rest, "»")
		in, want, c = in+secret, want+marker+kind+"]", rest
	}
}

func quoted(s string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s)
	return strings.TrimSpace(b.String())
}

func TestSecretsGoAndTheRestStays(t *testing.T) {
	for _, c := range cases {
		in, want := split(c)
		if got := Text(in); got != want {
			t.Errorf("Text:\n got %q\nwant %q", got, want)
		}
		in, want = quoted(in), quoted(want)
		if got := Text(in); got != want {
			t.Errorf("Text, escaped:\n got %s\nwant %s", got, want)
		}
		if got := string(JSON([]byte(in))); got != want {
			t.Errorf("JSON:\n got %s\nwant %s", got, want)
		}
	}
}

func TestJSONReadsKeys(t *testing.T) {
	for _, c := range []string{
		`{ "password" : "«password|\u00e9t\u00e9»", "n": 1.0, "s": "\ud83d\ude00 «github-token|gh\u0070_` + random + `»" }`,
		`{"Authorization":["Bearer «token|` + random + `»"],"env":[{"name":"API_KEY","value":"«secret|abcdefg»"}]}`,
		`{"password":{"type":"string"},"max_tokens":4096,"next_cursor":"` + webTok + `","pageToken":"` + random + `"}`,
		`{"password": "«password|hunter»", "cut off`,
	} {
		in, want := split(c)
		if got := string(JSON([]byte(in))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got, want := string(JSON([]byte(`{"password":123456}`))), `{"password":"[redacted:password]"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCleanTextDoesNotAllocate(t *testing.T) {
	for _, c := range cases {
		if in, want := split(c); in == want {
			if n := testing.AllocsPerRun(5, func() { Text(in) }); n != 0 {
				t.Errorf("%q: got %v allocations, want 0", in, n)
			}
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, c := range cases {
		in, _ := split(c)
		f.Add(in)
	}
	f.Fuzz(func(t *testing.T, s string) {
		once := Text(s)
		if twice := Text(once); twice != once {
			t.Errorf("%q\n once %q\ntwice %q", s, once, twice)
		}
		if got, want := strings.Count(once, "\n"), strings.Count(s, "\n"); got != want {
			t.Errorf("%q: got %d line breaks, want %d", s, got, want)
		}
		for _, doc := range []string{s, quoted(s)} {
			if out := JSON([]byte(doc)); json.Valid([]byte(doc)) && !json.Valid(out) {
				t.Errorf("%s became invalid: %s", doc, out)
			}
		}
	})
}

func TestRedactingTwiceChangesNothing(t *testing.T) {
	pieces := []string{
		"password", "token", "API_KEY", "--password", "Authorization", "Cookie", "cursor", "Bearer ", "curl -u ", "mysql -p",
		"=", ":", ": ", " ", "\n", `\n`, `"`, `\"`, "'", "-", ".", "@", "://", "hunter2", "abc",
		"\x1b[0m", "&", ";", `","`, `\u0026`, "ENV ", "name: ", "value: ", "_ROOT", "h:5432:d:u:", "- ",
		random, webTok, keyLine, begin, end, "ghp" + "_" + random,
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var s string
		for range 2 + rng.IntN(9) {
			s += pieces[rng.IntN(len(pieces))]
		}
		once := Text(s)
		if twice := Text(once); twice != once {
			t.Fatalf("%q\n once %q\ntwice %q", s, once, twice)
		}
	}
}

func benchmarkText(b *testing.B, s string) {
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		Text(s)
	}
}

func BenchmarkCorpus(b *testing.B) {
	var all strings.Builder
	for _, path := range testenv.Transcripts(b, "claude-code", "codex", "pi") {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		all.Write(data)
	}
	benchmarkText(b, all.String())
}

// BenchmarkNearMisses repeats text that starts a rule and then fails it. Each
// input should run at one speed at both sizes.
func BenchmarkNearMisses(b *testing.B) {
	for _, unit := range []string{"token=", "key", "sk-", "-eyJ", "://a:", `secret="`, "curl ", begin, end, "\x1b[", "--password ", ":*:", "password=a;", `name: key\`, `\u0026`, "a:b@tcp(", "name: key #", "password =\n", `password=''a`} {
		b.Run(unit+"/small", func(b *testing.B) { benchmarkText(b, strings.Repeat(unit, 1e4)) })
		b.Run(unit+"/large", func(b *testing.B) { benchmarkText(b, strings.Repeat(unit, 1e5)) })
	}
}
