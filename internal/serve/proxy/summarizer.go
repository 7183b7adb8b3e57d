package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// summarizer asks the provider that a request is for, with its credentials.
type summarizer struct {
	transport *Transport
	request   *http.Request
	body      *wire.Request
}

func (s summarizer) Summarize(ctx context.Context, prompt string, maxTokens int) (string, error) {
	t, api := s.transport, s.body.API
	body := s.body.Question(cmp.Or(t.config.SummaryModel, s.body.Model), prompt, maxTokens)
	req := s.request.Clone(ctx)
	req.Header.Del("Content-Encoding")
	req.Header.Del("Idempotency-Key")
	c := &call{transport: t, request: req, api: api}
	resp, err := c.post(ctx, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the provider answered %s", resp.Status)
	}

	relay := wire.NewRelay(api, nil)
	var round wire.Round
	if s.body.Stream() && !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		for relay.Begin(resp.Body); err == nil; {
			_, err = relay.Next()
		}
		if errors.Is(err, io.EOF) {
			round, err = relay.Round(), nil
		}
	} else if body, err = c.slurp(resp); err == nil {
		round, err = relay.Add(body)
	}
	if err != nil {
		return "", err
	}
	t.countAside(round.Usage)
	if round.Error != nil || round.Truncated {
		return "", errors.New("the provider did not finish it")
	}
	var text []string
	for _, message := range round.Messages {
		e, err := wire.DecodeEvents(api, message)
		if err != nil {
			return "", err
		}
		for _, ev := range e.Events {
			if ev.Kind == transcript.Message {
				text = append(text, ev.Text)
			}
		}
	}
	return strings.Join(text, "\n"), nil
}
