//go:build linux

package faults_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/serve/proxy"
)

// patience is longer than the proxy waits for its store.
const patience = 30 * time.Second

var (
	client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

	errBroken = errors.New("the connection broke")

	agentName  = regexp.MustCompile(`walrus\d+x`)
	foldMarker = regexp.MustCompile(`\[earlier (\d+) turns? omitted\]`)
)

// An agent is a client that runs one command a turn. Its name
// is its session's, and is in every result.
type agent struct {
	provider     *provider
	format       format
	name         string
	owner, token string
	random       *rand.Rand
	resultBytes  int           // on average
	recallEvery  int           // turns, or 0 for never
	thinking     time.Duration // how long the model's next reply takes

	messages     []string
	results      []string
	acknowledged int  // results, by the start of an answer or by a new fold
	last         view // that the next must extend
	folds        int
	recalls      int
}

func (r *rig) agent(number int) *agent {
	a := &agent{provider: r.provider, format: r.format, name: fmt.Sprintf("walrus%dx", number), random: random(number), resultBytes: 1200, recallEvery: 5}
	a.messages = slices.Clone(a.format.opening)
	return a
}

// prose gives about size bytes that compress no better than a tool's output.
func prose(random *rand.Rand, size int) string {
	words := strings.Fields("the build of package failed passed with error in file line test ran and wrote to cache while reading config from server")
	var b strings.Builder
	for b.Len() < size {
		for range 9 {
			b.WriteString(words[random.IntN(len(words))] + " ")
		}
		fmt.Fprintf(&b, "src/part%d.go:%d\n", random.IntN(5000), random.IntN(900))
	}
	return b.String()
}

func quoted(text string) []byte {
	data, _ := json.Marshal(text) // a string cannot fail
	return data
}

func (a *agent) callID() string { return fmt.Sprintf("call_%s_%d", a.name, len(a.results)) }

// advance adds the model's call and its result to the history.
func (a *agent) advance() {
	result := fmt.Sprintf("step%d of %s\n%s", len(a.results), a.name, prose(a.random, a.resultBytes/2+a.random.IntN(a.resultBytes)))
	a.messages = append(a.messages, fmt.Sprintf(a.format.call, a.callID()), fmt.Sprintf(a.format.result, a.callID(), quoted(result)))
	a.results = append(a.results, result)
}

func (a *agent) body() string { return fmt.Sprintf(a.format.body, strings.Join(a.messages, ",")) }

var errUnanswered = fmt.Errorf("%w, before any answer", errBroken)

// send posts the history, and gives what the provider got: one view, and another
// after a recall. It leaves the agent as it is.
func (a *agent) send(url string) ([]view, error) {
	turn := len(a.results)
	s := &script{call: a.callID(), recall: a.recallEvery > 0 && turn > 0 && turn%a.recallEvery == 0, takes: a.thinking}
	req, err := http.NewRequest(http.MethodPost, url+a.format.path, strings.NewReader(a.body()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Anthropic-Version", "2023-06-01")
	req.Header.Set("X-Session-Id", a.name)
	if a.token != "" {
		req.Header.Set(proxy.TokenHeader, a.token)
	}
	defer a.provider.expect(req, s)()
	resp, err := client.Do(req)
	if err != nil {
		return s.seen(), fmt.Errorf("%w: %w", errUnanswered, err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		err = fmt.Errorf("%w: %w", errBroken, err)
	case resp.StatusCode != http.StatusOK, !bytes.Contains(reply, []byte(a.format.end)),
		!bytes.Contains(reply, []byte(s.call)), bytes.Contains(reply, []byte("recall_"+s.call)):
		err = fmt.Errorf("got status %d and %.1000s, want a whole reply with only the call %s", resp.StatusCode, reply, s.call)
	}
	return s.seen(), err
}

// step takes one turn, and checks what the provider got. After errBroken the
// next step tries that turn again.
func (a *agent) step(url string) error {
	turn := len(a.results)
	views, err := a.send(url)
	if err != nil && len(views) > 1 {
		views = views[:1] // a recall that no reply followed may be forgotten
	}
	for _, v := range views {
		if !errors.Is(err, errUnanswered) || v.omitted() > a.last.omitted() {
			a.acknowledged = turn
		}
		if wrong := a.accept(v); wrong != nil {
			return fmt.Errorf("%s, turn %d: %w", a.name, turn, wrong)
		}
	}
	if err == nil && len(views) > 1 {
		a.recalls++
		if answer := a.last[len(a.last)-1]; !strings.Contains(answer, "step0 of "+a.name) {
			err = fmt.Errorf("recall gave %.500s, want the first result", answer)
		}
	}
	if err != nil {
		return fmt.Errorf("%s, turn %d: %w", a.name, turn, err)
	}
	a.advance()
	return nil
}

// accept takes a view that ends where the agent is, holds nothing of another agent's,
// and either extends the last view or folds more than it did.
func (a *agent) accept(v view) error {
	for _, message := range v {
		for _, name := range agentName.FindAllString(message, -1) {
			if name != a.name {
				return fmt.Errorf("the view holds text of %s", name)
			}
		}
	}
	if newest := v[len(v)-1]; newest != a.messages[len(a.messages)-1] && !strings.Contains(newest, "recall_"+a.callID()) {
		return fmt.Errorf("the view ends with %.300s, want the newest result or recall", newest)
	}
	if v.omitted() > a.last.omitted() {
		a.folds++
	} else {
		for i, want := range a.last {
			if i >= len(v) || v[i] != want {
				return fmt.Errorf("without a new fold, messages from %d on are\n%.300s\nwant the last view's\n%.300s", i, v[min(i, len(v)):], want)
			}
		}
	}
	a.last = v
	return nil
}

// work takes turns that must all succeed.
func (r *rig) work(a *agent, url string, turns int) {
	r.Helper()
	for range turns {
		must(r, a.step(url))
	}
}

// A view is the messages of a request to the provider, as their bytes.
type view []string

func viewOf(body []byte) (v view) {
	for _, list := range gjson.GetManyBytes(body, "messages", "input", "contents") {
		for _, message := range list.Array() {
			v = append(v, message.Raw)
		}
	}
	return v
}

// omitted counts the turns that folds stand for.
func (v view) omitted() (turns int) {
	for _, message := range v {
		if m := foldMarker.FindStringSubmatch(message); m != nil {
			n, _ := strconv.Atoi(m[1]) // it matched digits
			turns += n
		}
	}
	return turns
}
