package quiz

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	maxReplyBytes = 16 << 20
	maxRetries    = 4
	maxWait       = 90 * time.Second
)

var (
	versioned = textutil.Pattern(`/v[0-9]+[a-z0-9]*(/|$)`)

	errTooLong = errors.New("the prompt is too long for the model")

	// A redirect would take the key and the transcript somewhere the user did not name.
	httpClient = &http.Client{
		Timeout:       10 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
)

// Provider is where a model answers.
type Provider struct {
	API   transcript.API
	Model string
	Key   string // may be empty, as for a local server

	format   *wire.Format
	endpoint *url.URL
}

// NewProvider takes a base URL, with or without /v1. It guesses an empty api.
func NewProvider(upstream, model string, api transcript.API) (*Provider, error) {
	u, err := url.Parse(upstream)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the upstream must be an http or https URL")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	format, err := wire.Lookup(cmp.Or(api, wire.Guess(u, model).Name))
	if err != nil {
		return nil, fmt.Errorf("unknown API %q: use %s", api, wire.Choices())
	}
	switch endpoint := format.Routes[0].Suffix; {
	case format.Endpoint != nil:
		u.Path = format.Endpoint(u.Path, model)
	case strings.HasSuffix(u.Path, endpoint):
	case versioned().MatchString(u.Path):
		u.Path += endpoint
	default:
		u.Path += "/v1" + endpoint
	}
	return &Provider{API: format.Name, Model: model, format: format, endpoint: u}, nil
}

// Host names the provider without any credentials in its URL.
func (p *Provider) Host() string { return p.endpoint.Host }

// KeyVariable names the environment variable that usually holds the key.
func (p *Provider) KeyVariable() string { return p.format.KeyVariable }

// send tries again while the provider is busy.
func (p *Provider) send(ctx context.Context, request []byte) (wire.Reply, error) {
	for try := 0; ; try++ {
		status, header, body, err := p.post(ctx, request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // the URL may hold a key
		}
		switch {
		case err != nil:
			return wire.Reply{}, fmt.Errorf("%s: %w", p.Host(), err)
		case status == http.StatusOK:
			return wire.ReadReply(p.API, body)
		case p.format.Refusal(status, body).Overflow:
			return wire.Reply{}, errTooLong
		case try == maxRetries, status != http.StatusTooManyRequests && status < http.StatusInternalServerError:
			return wire.Reply{}, fmt.Errorf("%s answered %d: %s", p.Host(), status, cmp.Or(p.reason(body), http.StatusText(status)))
		}
		wait := time.Second << try
		if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
			wait = min(time.Duration(seconds)*time.Second, maxWait)
		}
		select {
		case <-ctx.Done():
			return wire.Reply{}, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (p *Provider) post(ctx context.Context, request []byte) (status int, header http.Header, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.endpoint.String(), bytes.NewReader(request))
	if err != nil {
		return 0, nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	p.format.Authorize(req.Header, p.Key)
	resp, err := httpClient.Do(req)
	if err != nil {
		return 0, nil, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReplyBytes))
	return resp.StatusCode, resp.Header, body, err
}

// reason gives the provider's own words for a refusal, which may quote the key.
func (p *Provider) reason(body []byte) string {
	object, _ := rawjson.ParseObject(body)
	text := cmp.Or(rawjson.AsObject(object.Get("error")).Text("message"), object.Text("error"), object.Text("message"))
	if p.Key != "" {
		text = strings.ReplaceAll(text, p.Key, "[redacted:key]")
	}
	return textutil.Clip(textutil.OneLine(redact.Text(text)), 200)
}
