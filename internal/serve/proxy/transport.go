// Package proxy puts the engine between a client and its provider: as an
// http.RoundTripper, and as a reverse proxy over that same transport.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/wire"
)

// The default limits.
const (
	DefaultMaxBodyBytes = 128 << 20
	DefaultStallTimeout = 10 * time.Minute
)

// Config sets up a Transport. Only Settings is required.
type Config struct {
	Settings     plan.Settings
	Counter      *plan.Counter
	Shadow       bool          // store and plan, but change nothing
	NoTools      bool          // don't add and answer the recall tools
	MaxBodyBytes int64         // of a request, as sent and decompressed
	StallTimeout time.Duration // the longest that the provider may be silent
	Logger       *slog.Logger
	Owner        string // for requests whose context holds no [Visit]
	Session      string // for requests that name none
	Agent, Repo  string // in place of what requests suggest
	Allow        func(ctx context.Context, session, ref string) error

	// Signer wraps the base transport in one that signs requests for AWS.
	Signer func(base http.RoundTripper) http.RoundTripper

	Evidence    engine.EvidenceAccess
	RecallScope engine.RecallScope
	Briefing    string // to open the first conversation with

	// A summary is written by Summarizer, or else by the request's own provider,
	// with SummaryModel if that is set.
	Summarizer     engine.Summarizer
	SummaryModel   string
	SummaryTimeout time.Duration
}

// Transport stores what is new in each request to a model and sends the view.
type Transport struct {
	config Config
	engine *engine.Engine
	base   http.RoundTripper
	slots  slots // nil for no limit

	warnSigned sync.Once

	mu           sync.Mutex
	stats        Stats
	conversation string
	briefed      string // the session that gets the briefing
}

// NewTransport gives a transport that sends through base, or a default if that is nil.
func NewTransport(e *engine.Engine, base http.RoundTripper, c Config) *Transport {
	if base == nil {
		base = defaultBase()
	}
	if c.Signer != nil {
		base = c.Signer(base)
	}
	c.Counter, c.Logger = remembering(*cmp.Or(c.Counter, &plan.Estimate)), cmp.Or(c.Logger, slog.Default())
	c.MaxBodyBytes, c.StallTimeout = cmp.Or(c.MaxBodyBytes, DefaultMaxBodyBytes), cmp.Or(c.StallTimeout, DefaultStallTimeout)
	t := &Transport{config: c, engine: e, base: base, stats: Stats{Shadow: c.Shadow}}
	if c.Settings.Mode != plan.Summary { // a summary would hold its slot while it waits for a model
		t.slots = make(slots, runtime.GOMAXPROCS(0))
	}
	return t
}

func defaultBase() http.RoundTripper {
	base, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	base = base.Clone()
	base.MaxIdleConnsPerHost = base.MaxIdleConns // all requests go to one host
	base.DisableCompression = true               // so that other routes pass through as they are
	return base
}

// Conversation names the top-level session that last sent a request, or "".
func (t *Transport) Conversation() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conversation
}

// routeOf gives the route of a request that holds a history.
func routeOf(req *http.Request) (wire.Route, bool) {
	route, ok := wire.RouteOf(req.URL.Path)
	return route, ok && req.Method == http.MethodPost && req.Body != nil && strings.Contains(req.URL.RawQuery, route.Query)
}

// Stores reports whether a transport would add req to the log.
func Stores(req *http.Request) bool {
	r, ok := routeOf(req)
	return ok && !r.Dry
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	out := req.Clone(req.Context())
	out.Header.Del(SessionHeader)
	out.Header.Del(ParentHeader)
	out.Header.Del(RepoHeader)
	out.Header.Del(TokenHeader)
	out.Header.Del(PinHeader)
	route, ok := routeOf(req)
	if !ok || t.mustKeepSignature(req) {
		return t.base.RoundTrip(out)
	}
	visit := t.visitOf(req.Context())
	sent, plain, release, err := t.slots.read(req, t.config.MaxBodyBytes)
	defer release()
	arrived := time.Now()
	switch {
	case errors.Is(err, errTooLarge):
		visit.TooLarge = true
		return refuse(req, http.StatusRequestEntityTooLarge, err.Error()+": raise --max-body, or have the client compact its history"), nil
	case sent == nil:
		return nil, err
	}
	var x *engine.Exchange
	var r *wire.Request
	if err == nil {
		r, x, err = t.begin(visit.Owner, req.Header, out, route, plain)
	}
	if errors.Is(err, errBadPin) {
		return refuse(req, http.StatusBadRequest, err.Error()), nil
	}
	if x == nil {
		if err != nil && !errors.Is(err, wire.ErrOtherFormat) {
			t.config.Logger.Warn("passing on a request that could not be read", "cause", err)
		}
		if body := t.withOwed(visit.Owner, req, r); body != nil {
			sent = body
			ownBody(out.Header, body)
		}
		release()
		return t.base.RoundTrip(withBody(out, sent))
	}
	c := &call{transport: t, exchange: x, request: out, format: route.Format, sent: sent, plain: plain, visit: visit}
	body := x.Body(req.Context())
	go func() {
		x.Settle()
		release()
	}()
	visit.Session, visit.Added = x.Session(), time.Since(arrived)
	if body == nil {
		return refuse(req, http.StatusServiceUnavailable, engine.ErrUnfoldable.Error()), nil
	}
	return c.run(route, body, r.Stream())
}

// begin gives no exchange for a request that is not ours to change.
func (t *Transport) begin(owner string, header http.Header, out *http.Request, route wire.Route, body []byte) (*wire.Request, *engine.Exchange, error) {
	r, err := wire.SplitAt(route.Format, out.URL.Path, body)
	if err != nil || r.HeldByProvider() {
		return r, nil, err
	}
	pins, err := pinsOf(header, len(r.Messages))
	if err != nil {
		return nil, nil, err
	}
	id := t.identify(owner, header, r)
	r, err = t.brief(id, r, route, out.URL.Path)
	if err != nil {
		return nil, nil, err
	}
	writer := t.config.Summarizer
	if writer == nil && !route.Opaque && !t.config.Shadow { // watching must cost nothing
		writer = &summarizer{transport: t, format: route.Format, request: out, body: r}
	}
	x, err := t.engine.Begin(id, r, engine.Options{
		Settings: t.config.Settings, Counter: *t.config.Counter, Log: t.config.Logger,
		Shadow: t.config.Shadow, NoTools: t.config.NoTools, Dry: route.Dry, Pins: pins, RecallScope: t.config.RecallScope,
		Evidence: t.config.Evidence, Summarizer: writer, SummaryTimeout: t.config.SummaryTimeout, Allow: t.config.Allow,
	})
	if errors.Is(err, engine.ErrNoMessages) {
		return nil, nil, nil
	}
	if err == nil && id.Parent == "" && !id.Side && !route.Dry {
		t.mu.Lock()
		t.conversation = x.Session()
		t.mu.Unlock()
	}
	return r, x, err
}

func (t *Transport) identify(owner string, header http.Header, r *wire.Request) engine.Identity {
	id := identify(header, r)
	id.Owner = owner
	id.Session, id.Agent, id.Repo = cmp.Or(id.Session, t.config.Session), cmp.Or(t.config.Agent, id.Agent), cmp.Or(t.config.Repo, id.Repo)
	// A coding agent's conversation has tools or is longer. A short request without them asks for a title or the like.
	const opening = 3
	if clients.IsAgent(id.Agent) && len(r.Messages) <= opening && len(r.ToolNames()) == 0 {
		id.Side = true
	}
	return id
}

// withOwed gives a chained request with the results that the provider awaits from
// us, or nil if there are none. A request that could not be read is nil.
func (t *Transport) withOwed(owner string, req *http.Request, r *wire.Request) []byte {
	if r == nil || !r.Chained() || t.config.Shadow {
		return nil
	}
	owed, err := t.engine.Owed(req.Context(), t.identify(owner, req.Header, r), r)
	if err != nil {
		t.config.Logger.Warn("the store failed, so a chained request goes as it came", "cause", err)
	}
	if len(owed) == 0 {
		return nil
	}
	return r.With(slices.Concat(owed, r.Messages)).Bytes()
}

// ownBody suits the client's headers to a body of our making. A server would answer
// a repeated idempotency key with its first reply, or refuse it, so each body gets
// its own. A client's retry that leads to the same body has the same key again.
func ownBody(header http.Header, body []byte) {
	header.Del("Content-Encoding")
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if key := header.Get(name); key != "" {
			sum := sha256.New()
			sum.Write([]byte(key))
			sum.Write(body)
			header.Set(name, hex.EncodeToString(sum.Sum(nil)[:16]))
		}
	}
}

func withBody(req *http.Request, body []byte) *http.Request {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength, req.TransferEncoding = int64(len(body)), nil
	req.Header.Del("Content-Length")
	return req
}
