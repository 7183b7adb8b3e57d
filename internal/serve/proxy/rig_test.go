package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	rigBudget  = 6_000
	foldMarker = "turns omitted]"
	// enoughToFold iterations of an agent's work pass rigBudget.
	enoughToFold = 14
)

// rig is a proxy with a real store, in front of the fake provider.
type rig struct {
	t        *testing.T
	api      string
	streamed bool
	dir      string
	log      *sharedLog
	full     atomic.Bool  // the store takes no writes
	disk     sync.RWMutex // held, it stalls appends

	provider  *fake.Server
	back      *httptest.Server
	config    proxy.Config
	engine    *engine.Engine
	transport *proxy.Transport
	front     *httptest.Server

	mu     sync.Mutex
	script []move
}

// move is the model's answer to one request.
type move func(*fake.Request) fake.Reply

// option changes a rig before it starts.
type option func(*proxy.Config, *fake.Config)

// eachWay runs test in all three APIs, streamed and not.
func eachWay(t *testing.T, test func(*testing.T, *rig), options ...option) {
	t.Parallel()
	for _, api := range []string{"anthropic", "chat", "responses"} {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,streamed=%t", api, streamed), func(t *testing.T) { test(t, newRig(t, api, streamed, options...)) })
		}
	}
}

func newRig(t *testing.T, api string, streamed bool, options ...option) *rig {
	r := &rig{t: t, api: api, streamed: streamed, dir: t.TempDir(), log: &sharedLog{}}
	r.config = proxy.Config{Settings: plan.Defaults(rigBudget), Logger: slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	upstream := fake.Config{Reply: r.next}
	for _, change := range options {
		change(&r.config, &upstream)
	}
	r.provider = fake.New(upstream)
	r.back = httptest.NewServer(r.provider)
	t.Cleanup(r.back.Close)
	r.start()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) start() {
	db := orFail(sqlite.Open(r.t.Context(), filepath.Join(r.dir, "store.db")))(r.t)
	r.engine = engine.New(fillable{db, &r.full, &r.disk})
	r.transport = proxy.NewTransport(r.engine, nil, r.config)
	r.front = httptest.NewServer(proxy.Handler(orFail(url.Parse(r.back.URL))(r.t), r.transport, r.config.Logger))
}

func (r *rig) stop() {
	r.front.Close()
	if err := r.engine.Close(); err != nil {
		r.t.Error(err)
	}
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// will scripts the next replies. With none left, the model calls the shell.
func (r *rig) will(moves ...move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = moves
}

func (r *rig) next(req *fake.Request) fake.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := calls("", shellCall)
	if len(r.script) > 0 {
		next, r.script = r.script[0], r.script[1:]
	}
	return next(req)
}

var shellCall = fake.Call{Name: "shell", Arguments: `{"command":"make"}`}

func gives(reply fake.Reply) move { return func(*fake.Request) fake.Reply { return reply } }

func calls(text string, all ...fake.Call) move {
	return func(*fake.Request) fake.Reply {
		return fake.Reply{Thinking: "Let me see.", Text: text, Calls: slices.Clone(all)}
	}
}

func says(text string) move { return calls(text) }

func searchCall(query string) fake.Call {
	return fake.Call{Name: "history_search", Arguments: `{"query":` + quoted(query) + `}`}
}

func readCall(ref string) fake.Call {
	return fake.Call{Name: "history_read", Arguments: `{"ref":` + quoted(ref) + `}`}
}

var refPattern = regexp.MustCompile(`\br-[0-9a-z]{4,}`)

// readsTheHit reads the first ref in the newest result.
func readsTheHit(req *fake.Request) fake.Reply {
	return calls("", readCall(refPattern.FindString(newestResult(req).Text)))(req)
}

func newestResult(req *fake.Request) fake.Result {
	for _, m := range slices.Backward(req.Messages) {
		if len(m.Results) > 0 {
			return m.Results[len(m.Results)-1]
		}
	}
	return fake.Result{}
}

// recalled has the model make one call of ours, and gives what it was told.
func (a *agent) recalled(call fake.Call) fake.Result {
	a.t.Helper()
	a.will(calls("", call), says("I have looked."))
	a.fork().ask()
	return newestResult(a.last().Request)
}

// last gives the provider's latest exchange.
func (r *rig) last() fake.Exchange {
	log := r.provider.Log()
	return log[len(log)-1]
}

// during gives the provider's exchanges while f ran.
func (r *rig) during(f func()) []fake.Exchange {
	before := len(r.provider.Log())
	f()
	return r.provider.Log()[before:]
}

// wantClean fails if the provider refused anything, even if the proxy recovered.
func (r *rig) wantClean() {
	r.t.Helper()
	if refused := r.provider.Rejections(); len(refused) > 0 || r.log.String() != "" {
		r.t.Errorf("got rejections %v and warnings %q, want neither", refused, r.log)
	}
}

func (r *rig) wantIn(what, text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%s lacks %q: %.1500s", what, part, text)
		}
	}
}

func (r *rig) wantNotIn(what, text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			r.t.Errorf("%s holds %q: …%.400s", what, part, text[max(0, at-200):])
		}
	}
}

// stored gives the text of every event in the session "s".
func (r *rig) stored() string {
	r.engine.Flush()
	var text strings.Builder
	for e, err := range r.engine.Store().Entries(r.t.Context(), "", "s") {
		for _, ev := range orFail(e, err)(r.t).Events {
			text.WriteString(ev.Text + "\n")
		}
	}
	return text.String()
}

type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// fillable is a store whose disk can be full or stalled.
type fillable struct {
	store.Store
	full *atomic.Bool
	disk *sync.RWMutex
}

var errDiskFull = errors.New("the disk is full")

func (f fillable) Append(ctx context.Context, s transcript.Session, entries []*transcript.Entry) (int, error) {
	f.disk.RLock()
	defer f.disk.RUnlock()
	if f.full.Load() {
		return 0, errDiskFull
	}
	return f.Store.Append(ctx, s, entries)
}

func (f fillable) AddRecords(ctx context.Context, owner, session string, records []transcript.Record) (bool, error) {
	if f.full.Load() {
		return false, errDiskFull
	}
	return f.Store.AddRecords(ctx, owner, session, records)
}
