package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// summarizer asks the provider that a request is for, with its credentials.
type summarizer struct {
	transport *Transport
	format    *wire.Format
	request   *http.Request
	body      *wire.Request

	mu   sync.Mutex // a summary that took too long may still be running
	used transcript.Usage
}

// TakeUsage gives what summaries have used since it was last called.
func (s *summarizer) TakeUsage() (used transcript.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used, s.used = s.used, transcript.Usage{}
	return used
}

func (s *summarizer) Summarize(ctx context.Context, prompt string, maxTokens int) (string, error) {
	t := s.transport
	model := cmp.Or(t.config.SummaryModel, s.body.Model)
	path, body := s.body.Question(model, prompt, maxTokens)
	req := s.request.Clone(ctx)
	if path != req.URL.Path { // a slash in the model's name must stay escaped
		req.URL.Path, req.URL.RawPath = path, strings.Replace(path, model, url.PathEscape(model), 1)
	}
	c := &call{transport: t, request: req, format: s.format}
	resp, err := c.post(ctx, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the provider answered %s", resp.Status)
	}

	relay := wire.NewRelay(s.format, nil)
	var round wire.Round
	if s.body.Stream() && !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		for relay.Begin(resp.Body); err == nil; {
			_, err = relay.Next()
		}
		if errors.Is(err, io.EOF) {
			round, err = relay.Round(), nil
		}
	} else {
		body, err = c.slurp(resp)
		if err == nil {
			round, err = relay.Add(body)
		}
	}
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	s.used.Input += round.Usage.Input
	s.used.Output += round.Usage.Output
	s.mu.Unlock()
	if round.Error != nil || round.Truncated {
		return "", errors.New("the provider did not finish it")
	}
	var text []string
	for _, ev := range wire.Events(s.format, round.Reply) {
		if ev.Kind == transcript.Message {
			text = append(text, ev.Text)
		}
	}
	return strings.Join(text, "\n"), nil
}
