package quiz

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	secret = "ghp_" + "q7Rw2LxT9vKd4NbZ8mYc1HsF6gJp3AeU5oWi"
	key    = "made-up-key"
)

var apis = []transcript.API{"anthropic", "chat", "responses"}

// newQuiz has three questions on a session in which each build prints its own id.
func newQuiz(t *testing.T) *Quiz {
	t.Helper()
	lines := []string{`{"role":"user","content":"Build every part with ` + secret + `"}`}
	for i := range 60 {
		id := sha256.Sum256([]byte{byte(i)})
		lines = append(lines,
			fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c%d","type":"function","function":{"name":"bash","arguments":"{\"command\":\"make p%d %s\"}"}}]}`, i, i, secret),
			fmt.Sprintf(`{"role":"tool","tool_call_id":"c%d","content":"part p%dx was built as id_%x\n%s\n%s"}`, i, i, id[:5], secret, strings.Repeat("and so on ", 90)))
	}
	read, err := source.Read("builds", strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	o := eval.Defaults(4000)
	o.FixedTokens = 500
	q, err := New(t.Context(), []*eval.Session{eval.NewSession("builds", read)}, o, 3)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

// reply writes a call to tool, or text if there is no tool.
func reply(api transcript.API, id int, tool, text string) string {
	switch api {
	case "anthropic":
		block := fmt.Sprintf(`{"type":"text","text":%q}`, text)
		if tool != "" {
			block = fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":%q,"input":%s}`, id, tool, text)
		}
		return `{"content":[` + block + `],"usage":{"input_tokens":5,"cache_read_input_tokens":4,"cache_creation_input_tokens":1,"output_tokens":2}}`
	case "chat":
		message := fmt.Sprintf(`"content":%q`, text)
		if tool != "" {
			message = fmt.Sprintf(`"content":null,"tool_calls":[{"id":"t%d","type":"function","function":{"name":%q,"arguments":%q}}]`, id, tool, text)
		}
		return `{"choices":[{"message":{"role":"assistant",` + message + `}}],"usage":{"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens":2}}`
	}
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, text)
	if tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"t%d","name":%q,"arguments":%q}`, id, id, tool, text)
	}
	return `{"output":[{"type":"reasoning","id":"rs_1","summary":[]},` + item + `],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":4},"output_tokens":2}}`
}

// run puts the quiz to a provider that checks each request and then follows script.
func run(t *testing.T, api transcript.API, script func(w http.ResponseWriter, body string)) (*Report, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := fakeprovider.Check(string(api), body); err != nil {
			t.Errorf("the provider refuses a request: %v", err)
		}
		if strings.Contains(string(body), secret) {
			t.Error("a secret was sent")
		}
		if got := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); got != key {
			t.Errorf("key %q, want %q", got, key)
		}
		script(w, string(body))
	}))
	defer server.Close()
	p, err := NewProvider(server.URL, "m", api)
	if err != nil {
		t.Fatal(err)
	}
	p.Key = key
	return newQuiz(t).Run(t.Context(), p, func(int) {})
}

func TestScoresFollowHowTheModelGotItsAnswer(t *testing.T) {
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) {
			report, err := run(t, api, func(w http.ResponseWriter, body string) {
				cue := regexp.MustCompile(`(part \w+ was built as) ` + blank).FindStringSubmatch(body)[1]
				tool, text := decoy.Name, `{"call":"make"}`
				if m := regexp.MustCompile(cue + ` (id_\w+)`).FindStringSubmatch(body); m != nil {
					tool, text = "", "It was `"+m[1]+"`."
				} else if strings.Contains(body, `"name":"history_search"`) {
					tool, text = "history_search", fmt.Sprintf(`{"query":%q}`, cue)
				}
				fmt.Fprint(w, reply(api, len(body), tool, text))
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, got := range report.Policies {
				want := Score{Policy: got.Policy, Asked: 3, Correct: 3, Unaided: 3}
				if got.Policy.HasRecall() {
					want.Recalls = 3
				} else if got.Policy != eval.Full {
					want.Reruns, want.Unaided = 3, 0
				}
				requests := 3 + want.Recalls + want.Reruns
				want.InputTokens, want.CachedTokens, want.OutputTokens = 10*requests, 4*requests, 2*requests
				if got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
		})
	}
}

func TestRoundsAreBounded(t *testing.T) {
	report, err := run(t, "anthropic", func(w http.ResponseWriter, body string) {
		fmt.Fprint(w, reply("anthropic", len(body), "history_read", `{"wrong":1}`))
	})
	if got := report.Policies[len(report.Policies)-1]; err != nil || got.Recalls != 3*MaxRounds || got.Correct != 0 {
		t.Errorf("got %+v, %v; want %d recalls and none correct", got, err, 3*MaxRounds)
	}
}

func TestBusyIsRetriedTooLongIsCountedAndARefusalStops(t *testing.T) {
	requests := 0
	report, err := run(t, "chat", func(w http.ResponseWriter, _ string) {
		w.Header().Set("Retry-After", "0")
		switch requests++; requests {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			http.Error(w, `{"error":{"code":"context_length_exceeded"}}`, http.StatusBadRequest)
		default:
			http.Error(w, `{"error":{"message":"no such key as `+key+`"}}`, http.StatusUnauthorized)
		}
	})
	if got := fmt.Sprint(err); !strings.Contains(got, "401: no such key") || strings.Contains(got, key) {
		t.Errorf("error %q, want the refusal without the key", got)
	}
	if got := report.Policies[0].TooLong; got != 1 || requests != 3 {
		t.Errorf("%d too long in %d requests, want 1 in 3", got, requests)
	}
}

func TestALimitOnTokensPerMinuteIsRetried(t *testing.T) {
	requests := 0
	report, err := run(t, "chat", func(w http.ResponseWriter, _ string) {
		requests++
		if requests > 1 {
			fmt.Fprint(w, reply("chat", requests, "", "I don't know."))
			return
		}
		w.Header().Set("Retry-After", "0")
		http.Error(w, `{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 31000.","code":"rate_limit_exceeded"}}`, http.StatusTooManyRequests)
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Policies[0].TooLong; got != 0 {
		t.Errorf("%d counted as too long, want 0", got)
	}
}

func TestEndpointFollowsURLAndModel(t *testing.T) {
	for _, c := range [][3]string{
		{"https://api.anthropic.com", "m", "/v1/messages"},
		{"https://api.openai.com/v1/", "m", "/v1/responses"},
		{"https://gateway.example/api/v1", "claude-x", "/api/v1/messages"},
		{"https://gateway.example/v1beta/openai", "m", "/v1beta/openai/chat/completions"},
		{"https://gateway.example/v1/chat/completions", "claude-x", "/v1/chat/completions"},
	} {
		if p, err := NewProvider(c[0], c[1], ""); err != nil || p.endpoint.Path != c[2] {
			t.Errorf("%s with %s: got %+v, %v; want path %s", c[0], c[1], p, err, c[2])
		}
	}
}
