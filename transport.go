package unelide

import (
	"cmp"
	"errors"
	"net/http"
	"sync"

	"github.com/unelide/unelide/internal/serve/proxy"
)

// Transport is an [http.RoundTripper] that stores what is new in each request to
// a model, and sends the model a view that fits the budget. Other requests, and
// those whose history the provider holds, pass through.
//
// Where a request has tools, the transport adds history_search and history_read,
// and answers the model's calls to them itself: your code never sees those calls.
// If the store fails or the provider refuses a view, it logs a warning and sends
// the best request that is left.
//
// A Transport is safe for concurrent use. It reads its fields on first use, and
// must not be changed or copied after that.
type Transport struct {
	// Store holds the conversations. It is required.
	Store *Store

	// Base sends the requests. The default is like [http.DefaultTransport].
	Base http.RoundTripper

	// Options shape the view.
	Options Options

	// Shadow stores and plans as usual, but sends every request as it came.
	Shadow bool

	// NoRecallTools adds no tools to requests.
	NoRecallTools bool

	// Session names the conversation of requests that name none, as they can
	// with the header X-Unelide-Session. If it is empty too, a conversation is
	// recognised by its content.
	Session string

	once  sync.Once
	proxy *proxy.Transport
	err   error
}

// RoundTrip implements [http.RoundTripper]. It fails without sending anything if
// Store is missing or Options cannot work.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.once.Do(func() { t.proxy, t.err = t.setUp() })
	if t.err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, t.err
	}
	return t.proxy.RoundTrip(req)
}

func (t *Transport) setUp() (*proxy.Transport, error) {
	if t.Store == nil || t.Store.engine == nil {
		return nil, errors.New("unelide: Transport needs a Store from Open")
	}
	settings, err := t.Options.settings()
	if err != nil {
		return nil, err
	}
	scope := cmp.Or(t.Options.Evidence, &Scope{})
	return proxy.NewTransport(t.Store.engine, t.Base, proxy.Config{
		Settings: settings, Counter: new(t.Options.counter()), Logger: t.Options.logger(),
		Shadow: t.Shadow, NoTools: t.NoRecallTools, Session: t.Session, Agent: scope.Agent, Repo: scope.Repo,
		Summarizer: t.Options.Summarizer, Allow: t.Options.Authorize, Evidence: t.Options.Evidence.access(),
	}), nil
}
