package views

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"hash"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var (
	update = flag.Bool("update", false, "record the digests anew")
	dump   = flag.String("dump", "", "write every view into this `folder`, to compare with another version's")
)

const (
	digestsFile = "testdata/digests.txt"
	budget      = 44_000
)

// A format is how one client's sessions are replayed.
type format struct {
	api, path string
	list      string // the member that holds the history
	opening   string // of a request, up to its first message
	reply     string // with %d for the input tokens
}

// formats is keyed by the corpus's folders.
var formats = map[string]format{
	"claude-code": {
		api: "anthropic", path: "/v1/messages", list: "messages",
		opening: `{"model":"claude-opus-5-6","max_tokens":1024,"thinking":{"type":"adaptive"},"system":"You are a careful engineer.",` +
			`"tools":[{"name":"Bash","input_schema":{"type":"object"}}],"messages":[`,
		reply: `{"type":"message","role":"assistant","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn",` +
			`"usage":{"input_tokens":%d,"output_tokens":1}}`,
	},
	"pi": {
		api: "chat", path: "/v1/chat/completions", list: "messages",
		opening: `{"model":"gpt-5.5","tools":[{"type":"function","function":{"name":"bash"}}],"messages":[`,
		reply: `{"choices":[{"index":0,"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],` +
			`"usage":{"prompt_tokens":%d,"completion_tokens":1}}`,
	},
	"codex": {
		api: "responses", path: "/v1/responses", list: "input",
		opening: `{"model":"gpt-5.5","store":false,"instructions":"You are a careful engineer.",` +
			`"tools":[{"type":"function","name":"shell"}],"input":[`,
		reply: `{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"ok"}]}],` +
			`"usage":{"input_tokens":%d,"output_tokens":1}}`,
	},
}

func TestTheViewsOfTheLongSessionsAreAsRecorded(t *testing.T) {
	files, binary := testenv.LongSessions(t), testenv.Binary(t)
	data, err := os.ReadFile(digestsFile)
	must(t, err)
	recorded := map[string]string{}
	for line := range strings.Lines(string(data)) {
		name, digest, _ := strings.Cut(strings.TrimSpace(line), "\t")
		recorded[name] = digest
	}
	if !*update && len(recorded) != len(files) {
		t.Errorf("the corpus has %d long sessions, want the %d that were recorded", len(files), len(recorded))
	}
	for _, file := range files {
		name, err := filepath.Rel(testenv.Corpus(t), file)
		must(t, err)
		name = filepath.ToSlash(name)
		t.Run(filepath.Base(name), func(t *testing.T) {
			client, _, _ := strings.Cut(name, "/")
			f := formats[client]
			got := f.replay(t, filepath.Base(name), f.history(t, binary, file))
			if *update {
				recorded[name] = got
			} else if got != recorded[name] {
				t.Errorf("\n got %s\nwant %s\nIf history differs, reading or converting has changed. -dump shows the views, and -update accepts them.", got, recorded[name])
			}
		})
	}
	if *update {
		var lines []string
		for name, digest := range recorded {
			lines = append(lines, name+"\t"+digest+"\n")
		}
		slices.Sort(lines)
		must(t, os.WriteFile(digestsFile, []byte(strings.Join(lines, "")), 0o644))
	}
}

// history gives a transcript's messages, with nothing folded or spilled.
func (f format) history(t *testing.T, binary, file string) []gjson.Result {
	var stderr bytes.Buffer
	home := t.TempDir()
	cmd := exec.Command(binary, "compact", file, "--budget", "100000000", "--spill", "off", "--to", f.api, "--store", filepath.Join(home, "store.db"))
	cmd.Env, cmd.Stderr = []string{"HOME=" + home}, &stderr
	body, err := cmd.Output()
	if err != nil || !strings.Contains(stderr.String(), " 0 turns folded and 0 results spilled") {
		t.Fatalf("compact gave error %v and said %q, want the whole history", err, &stderr)
	}
	return gjson.GetBytes(body, f.list).Array()
}

// replay sends the request that came before each of the model's replies, and
// sums up what the provider got.
func (f format) replay(t *testing.T, session string, messages []gjson.Result) string {
	store, err := unelide.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	defer func() { must(t, store.Close()) }()
	provider := &recorder{format: f, session: session, views: sha256.New()}
	client := &http.Client{Transport: &unelide.Transport{
		Store: store, Base: provider, Session: "s",
		Options: unelide.Options{Budget: budget, Logger: slog.New(slog.DiscardHandler)},
	}}
	body := []byte(f.opening)
	for i, message := range messages {
		if i > 0 && byModel(message) && !byModel(messages[i-1]) {
			resp, err := client.Post("http://provider.test"+f.path, "application/json", bytes.NewReader(slices.Concat(body, []byte("]}"))))
			must(t, err)
			answer, err := io.ReadAll(resp.Body)
			resp.Body.Close()
			if err != nil || resp.StatusCode != http.StatusOK {
				t.Fatalf("message %d: got status %d, error %v and %s", i, resp.StatusCode, err, answer)
			}
		}
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, message.Raw...)
	}
	history := sha256.Sum256(body)
	return fmt.Sprintf("history=%x requests=%d folded=%d bytes=%d views=%x",
		history[:8], provider.requests, provider.folded, provider.bytes, provider.views.Sum(nil)[:16])
}

// byModel knows that in Responses a call or a thought has no role.
func byModel(message gjson.Result) bool {
	role := message.Get("role").Str
	return role == "assistant" || role == "" && !strings.HasSuffix(message.Get("type").Str, "_output")
}

// A recorder is a provider that digests each request and answers "ok".
type recorder struct {
	format
	session                 string
	views                   hash.Hash
	requests, folded, bytes int
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	view, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	r.views.Write(view)
	r.requests++
	r.bytes += len(view)
	if bytes.Contains(view, []byte(" turns omitted]")) {
		r.folded++
	}
	if *dump != "" {
		if err := os.WriteFile(filepath.Join(*dump, fmt.Sprintf("%s.%04d.json", r.session, r.requests)), view, 0o600); err != nil {
			return nil, err
		}
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, r.reply, len(view)/4)
	return w.Result(), nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
