package proxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/wire"
)

// call carries one exchange over HTTP.
type call struct {
	transport   *Transport
	exchange    *engine.Exchange
	visit       *Visit
	request     *http.Request // the client's, less its body
	format      *wire.Format
	sent, plain []byte // its body as it came, and decompressed
	lent        bool   // those bytes went to the base transport, which may still be reading them
}

func (c *call) run(route wire.Route, body []byte, streamed bool) (*http.Response, error) {
	ctx := c.request.Context()
	resp, err := c.send(ctx, body)
	answered := time.Now()
	c.exchange.Settle()
	c.visit.Added += time.Since(answered)
	if err != nil || resp.StatusCode != http.StatusOK || route.Opaque || !isIdentity(resp.Header.Get("Content-Encoding")) {
		return resp, err
	}
	c.addHeaders(resp)
	relay := wire.NewRelay(c.format, c.exchange.Hidden())
	if c.transport.asksToCompact(c.exchange.Agent(), len(c.plain)) {
		relay.Overstate(fullWindowTokens)
	}
	if c.exchange.ShowsLastRoundOnly() {
		relay.ShowLastRoundOnly()
	}
	kind := resp.Header.Get("Content-Type")
	if strings.Contains(kind, c.format.Framing.MediaType) || streamed && !strings.Contains(kind, "json") {
		return c.stream(resp, relay), nil
	}
	return c.collect(ctx, resp, relay)
}

// addHeaders adds ours to a response that the client may get.
func (c *call) addHeaders(resp *http.Response) {
	if !c.transport.config.Shadow {
		clients.Answer(c.request.Header.Get, resp.Header.Set)
		describeView(resp.Header, c.exchange)
	}
}

// send sends body, and then whatever the exchange offers while the provider refuses.
func (c *call) send(ctx context.Context, body []byte) (*http.Response, error) {
	var first *http.Response // the first refusal that named no fault which we can mend
	for {
		resp, err := c.post(ctx, body)
		if err != nil || !mayBeRefusal(resp.StatusCode) {
			return resp, err
		}
		text, err := c.slurp(resp)
		if err != nil {
			return nil, err
		}
		refusal := c.format.Refusal(resp.StatusCode, text)
		if !refusal.Overflow && !refusal.Alternation && !refusal.Usage {
			if resp.StatusCode == http.StatusInternalServerError {
				return resp, nil
			}
			if !refusal.Thinking {
				first = cmp.Or(first, resp)
			}
		}
		body = c.exchange.Retry(ctx, refusal)
		if body != nil {
			continue
		}
		if refusal.Overflow && first != nil {
			return first, nil // falling back made it overflow, which would hide the real fault
		}
		return resp, nil
	}
}

// mayBeRefusal includes 500, which some local servers give for a bad request.
func mayBeRefusal(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge ||
		status == http.StatusUnprocessableEntity || status == http.StatusInternalServerError
}

// post makes one request, and gives its answer decompressed if it can.
func (c *call) post(ctx context.Context, body []byte) (*http.Response, error) {
	watch := newWatch(ctx, c.transport.config.StallTimeout)
	req := c.request.Clone(watch.ctx)
	if len(body) == len(c.plain) && &body[0] == &c.plain[0] {
		body, c.lent = c.sent, true
	} else {
		ownBody(req.Header, body)
	}
	// The reply must be read, and compression would hold a stream's events back.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := sendOrRedial(c.transport.base, req, body)
	if err != nil {
		return nil, watch.fail(err)
	}
	resp.Body = watch.over(resp.Body)
	if encoding := resp.Header.Get("Content-Encoding"); !isIdentity(encoding) {
		switch decoded, err := decode(encoding, resp.Body); {
		case err == nil:
			resp.Body, resp.ContentLength = readCloser{decoded, watch}, -1
			resp.Header.Del("Content-Encoding")
			resp.Header.Del("Content-Length")
		case !errors.Is(err, errEncoding):
			resp.Body.Close()
			return nil, err
		}
	}
	return resp, nil
}

// slurp reads a whole answer, and leaves it readable.
func (c *call) slurp(resp *http.Response) ([]byte, error) {
	body, err := readAll(nil, resp.Body, resp.ContentLength, max(DefaultMaxBodyBytes, c.transport.config.MaxBodyBytes))
	resp.Body.Close()
	if err == nil {
		setBody(resp, body) //nolint:bodyclose // The new body is the caller's.
	}
	return body, err
}

// collect gives the client one unstreamed reply, after any rounds of recall.
func (c *call) collect(ctx context.Context, resp *http.Response, relay *wire.Relay) (*http.Response, error) {
	for {
		body, err := c.slurp(resp)
		if err != nil {
			return nil, err
		}
		var next []byte
		if round, err := relay.Add(body); err != nil || round.Error != nil {
			// Some gateways put their errors inside a 200.
			if refusal := c.format.Refusal(resp.StatusCode, body); refusal.Overflow {
				next = c.exchange.Retry(ctx, refusal)
			}
			if next == nil {
				return resp, nil
			}
		} else if step := c.receive(ctx, round); step.Again {
			next = c.nextBody(ctx)
		} else {
			c.finish()
			return setBody(resp, relay.Body(step.Notice)), nil
		}
		resp, err = c.send(ctx, next)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		c.addHeaders(resp)
	}
}

// finish offers the request's buffer for reuse, if nothing points into it.
func (c *call) finish() {
	if buf := c.sent; !c.lent {
		c.sent, c.plain = nil, nil
		spare.Put(&buf)
	}
}

func (c *call) receive(ctx context.Context, round wire.Round) engine.Step {
	start := time.Now()
	step := c.exchange.Receive(ctx, round)
	c.visit.Added += time.Since(start)
	c.visit.Spent.Merge(step.Spent)
	c.transport.count(step.Spent)
	return step
}

// nextBody gives the request for a further round.
func (c *call) nextBody(ctx context.Context) []byte {
	start := time.Now()
	body := c.exchange.Body(ctx)
	c.visit.Added += time.Since(start)
	return body
}
