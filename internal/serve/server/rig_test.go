package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// rig is a server between a client and a fake provider, with two owners.
type rig struct {
	t        *testing.T
	config   Config
	reply    func(*fake.Request) fake.Reply
	tls      bool
	watched  bool // it has a listener for metrics
	provider *fake.Server
	engine   *engine.Engine
	server   *Server
	client   *http.Client
	down     atomic.Bool // the store fails
	log      *os.File

	address, url, metricsURL string
	dev, ops                 string // access tokens
	cancel                   func()
	wait                     func()
}

func (r *rig) logged() string { return string(must(os.ReadFile(r.log.Name()))) }

type failing struct {
	store.Store
	down *atomic.Bool
}

var errDown = errors.New("the database is restarting")

func (f failing) Token(ctx context.Context, hash store.TokenHash) (store.Token, error) {
	if f.down.Load() {
		return store.Token{}, errDown
	}
	return f.Store.Token(ctx, hash)
}

func (f failing) StoredBytes(ctx context.Context, owner string) (int64, error) {
	if f.down.Load() {
		return 0, errDown
	}
	return f.Store.StoredBytes(ctx, owner)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T, setUp func(*rig)) *rig {
	t.Parallel()
	r := &rig{t: t, client: &http.Client{Transport: &http.Transport{}}}
	r.log = must(os.CreateTemp(t.TempDir(), "log"))
	t.Cleanup(func() { r.log.Close() })
	r.config = Config{Auth: true, DrainTimeout: time.Minute, Proxy: proxy.Config{
		Settings: plan.Defaults(4000), Logger: slog.New(slog.NewJSONHandler(r.log, nil)),
	}}
	if setUp != nil {
		setUp(r)
	}
	r.provider = fake.New(fake.Config{Reply: r.reply})
	back := httptest.NewServer(r.provider)
	t.Cleanup(back.Close)
	r.config.Upstream = must(url.Parse(back.URL))
	r.engine = engine.New(failing{must(sqlite.Memory(t.Context())), &r.down})
	t.Cleanup(func() { r.engine.Close() })
	r.dev, r.ops = r.grant("dev"), r.grant("ops")

	l := Listeners{Clients: must(net.Listen("tcp", "127.0.0.1:0"))}
	r.address = l.Clients.Addr().String()
	r.url = "http://" + r.address
	if r.watched {
		l.Metrics = must(net.Listen("tcp", "127.0.0.1:0"))
		r.metricsURL = fmt.Sprint("http://", l.Metrics.Addr())
	}
	if r.tls {
		donor := httptest.NewUnstartedServer(nil)
		donor.EnableHTTP2 = true
		donor.StartTLS()
		donor.Close()
		l.Certificate, r.client, r.url = new(tls.Certificate), donor.Client(), "https://"+r.address
		*l.Certificate = donor.TLS.Certificates[0]
	}
	r.server = New(r.engine, r.config)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	r.cancel, r.wait = cancel, serving.Wait
	serving.Go(func() {
		if err := r.server.Serve(ctx, l); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(r.stop)
	return r
}

func (r *rig) stop() {
	r.client.CloseIdleConnections()
	r.cancel()
	r.wait()
}

func (r *rig) grant(owner string) string {
	secret, t := NewToken(owner, "")
	if err := r.engine.Store().AddToken(r.t.Context(), t); err != nil {
		r.t.Fatal(err)
	}
	return secret
}

type answer struct {
	status int
	header http.Header
	body   string
}

// open sends a GET, or a POST if there is a body. headers are names and values in turn.
func (r *rig) open(token, target, body string, headers ...string) *http.Response {
	r.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = r.url + target
	}
	req := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, target, strings.NewReader(body)))
	if body != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		req.Header.Set(proxy.TokenHeader, token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	res, err := r.client.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	return res
}

func (r *rig) do(token, target, body string, headers ...string) answer {
	r.t.Helper()
	res := r.open(token, target, body, headers...)
	defer res.Body.Close()
	a := answer{res.StatusCode, res.Header, string(must(io.ReadAll(res.Body)))}
	r.engine.Flush()
	return a
}

const chatPath = "/v1/chat/completions"

func chat(text string, stream bool) string {
	return fmt.Sprintf(`{"model":"m","stream":%t,"tools":[{"type":"function","function":{"name":"shell","parameters":{"type":"object"}}}],`+
		`"messages":[{"role":"user","content":%q}]}`, stream, text)
}

func (r *rig) say(token, session, text string, headers ...string) answer {
	r.t.Helper()
	return r.do(token, chatPath, chat(text, false), append(headers, proxy.SessionHeader, session)...)
}

// tool calls a tool over MCP. meta is a JSON object.
func (r *rig) tool(token, name, arguments, meta string, headers ...string) answer {
	r.t.Helper()
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":%s}}`, name, arguments, meta)
	return r.do(token, "/mcp", call, append(headers, "Accept", "application/json, text/event-stream")...)
}

// everyRoute asks each route that needs a token.
func (r *rig) everyRoute(token string) map[string]answer {
	r.t.Helper()
	return map[string]answer{
		"proxy":       r.say(token, "s", "hello"),
		"count":       r.do(token, "/v1/responses/input_tokens", `{"model":"m","input":"hello"}`),
		"mcp":         r.tool(token, "history_search", `{"query":"hello"}`, `{"threadId":"s"}`),
		"ui":          r.do(token, "/ui/", ""),
		"ui's script": r.do(token, "/ui/version", ""),
	}
}

func (r *rig) want(what string, got answer, status int, parts ...string) {
	r.t.Helper()
	if got.status != status {
		r.t.Errorf("%s: got %d %.300s, want %d", what, got.status, got.body, status)
	}
	for _, part := range parts {
		if !strings.Contains(got.body, part) {
			r.t.Errorf("%s: got %.600s, want %s in it", what, got.body, part)
		}
	}
}

// eventually waits for what follows a response, such as the freeing of its slot.
func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) awaitOpen(n int) {
	r.t.Helper()
	r.eventually(fmt.Sprint(n, " requests are open"), func() bool {
		r.server.open.mu.Lock()
		defer r.server.open.mu.Unlock()
		return r.server.open.all == n
	})
}

// holdStreams makes the provider pause each stream until the returned function is called.
func (r *rig) holdStreams() (release func()) {
	held := make(chan struct{})
	r.reply = func(*fake.Request) fake.Reply {
		return fake.Reply{Text: "done", Between: func(int) {
			select {
			case <-held:
			case <-r.t.Context().Done():
			}
		}}
	}
	return func() { close(held) }
}
