package guarantees

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// A condition is a set-up under which every guarantee must hold.
type condition struct {
	name     string
	budget   int
	thinking bool
	lenient  bool             // the system prompt alone is over the budget
	ceiling  int              // the provider refuses longer requests
	count    func(string) int // the provider's, if not its default
}

var conditions = []condition{
	{name: "dense tokens", budget: 9000, count: func(text string) int { return len(text) / 3 }},
	{name: "thinking", budget: 7000, thinking: true},
	{name: "lenient", budget: 3000, thinking: true, lenient: true},
	{name: "ceiling", budget: 40_000, thinking: true, ceiling: 8000},
}

const (
	session = "s"
	steps   = 36
)

// A run is one random conversation, and the record of what became of it.
type run struct {
	condition
	format   format
	streamed bool
	random   *rand.Rand
	system   string

	// The client and the model.
	turns          []turn
	messages       []string
	script         []func(*fake.Request) fake.Reply
	mayRecall      bool
	marks, recalls int
	outcomes       []unelide.Outcome // by the number of the job

	// What they talk through. The witness reads the store on a connection of its
	// own, and so sees only what has been committed.
	folder    string
	store     *unelide.Store
	transport *unelide.Transport
	provider  *fake.Server
	witness   *unelide.Session

	// The record.
	views            []*view
	refusals         []*fake.Error
	log              sharedLog
	omitted          map[int]string           // by turn: what the store had of it when a view first left it out
	events           map[string]unelide.Event // by ref, for those in the views that could be read
	secretHits       int
	credentialStored bool
	endless          int     // the requests that one request became when the model would only recall
	storeless        []*view // after the store had failed
	storedTurns      int     // how many turns there were by then
}

// runs are made on first use, and shared by all tests.
var runs = sync.OnceValue(func() (all []namedRun) {
	for _, f := range slices.Concat(formats, clouds) {
		for _, streamed := range []bool{false, true} {
			for _, c := range conditions {
				if f.cloud != "" && c.ceiling == 0 && testenv.Scale(1, 2) == 1 {
					continue
				}
				for seed := range testenv.Scale(1, 3) {
					name := fmt.Sprintf("%s,streamed=%t,%s,seed=%d", cmp.Or(f.cloud, string(f.api)), streamed, c.name, seed)
					all = append(all, namedRun{name, sync.OnceValues(func() (*run, error) {
						r := &run{condition: c, format: f, streamed: streamed, random: seeded(name)}
						return r, r.play()
					})})
				}
			}
		}
	}
	return all
})

type namedRun struct {
	name string
	get  func() (*run, error)
}

// seeded gives each run a history of its own, which adding other runs leaves as it is.
func seeded(name string) *rand.Rand { return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(name)))) }

func eachRun(t *testing.T, check func(*testing.T, *run)) {
	for _, named := range runs() {
		t.Run(named.name, func(t *testing.T) {
			t.Parallel()
			r, err := named.get()
			if err != nil {
				t.Fatalf("%v\nthe provider refused %v, and the log has:\n%s", err, r.refusals, &r.log)
			}
			check(t, r)
		})
	}
}

// eachView stops at a run's first bad view. The check gives how many things it
// looked at, so that a run which gave it nothing fails.
func eachView(t *testing.T, check func(*testing.T, *run, *view) int) {
	eachRun(t, func(t *testing.T, r *run) {
		checked := 0
		for i, v := range r.views {
			checked += check(t, r, v)
			if t.Failed() {
				t.Fatalf("in view %d, whose fold is:\n%s", i, v.fold())
			}
		}
		if checked == 0 {
			t.Error("the conversation gave nothing to check")
		}
	})
}

func (r *run) play() (err error) {
	ctx := context.Background()
	r.folder, err = os.MkdirTemp("", "unelide-guarantees-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.folder)
	r.omitted, r.events = map[int]string{}, map[string]unelide.Event{}
	r.provider = fake.New(fake.Config{Reply: r.reply, ContextTokens: r.ceiling, Count: r.count})
	r.system = "You are a careful engineer. " + when(r.lenient, r.prose(4*r.budget+1000))

	if err := r.start(ctx); err != nil {
		return err
	}
	defer func() { _ = r.store.Close() }() // A whole run has closed it already.
	other, err := unelide.Open(ctx, r.location())
	if err != nil {
		return err
	}
	defer other.Close()
	r.witness, err = other.Session(ctx, session, r.format.api, unelide.Options{})
	if err != nil {
		return err
	}

	if err := r.converse(ctx); err != nil {
		return err
	}
	views := r.views
	defer func() { r.views = views }() // What follows is outside most guarantees.
	if err := r.recallWithoutEnd(); err != nil {
		return err
	}
	if err := r.store.Close(); err != nil {
		return err
	}
	return errors.Join(r.inspectStore(ctx), r.goOnWithoutStore())
}

func (r *run) location() string { return filepath.Join(r.folder, "store.db") }

func (r *run) start(ctx context.Context) (err error) {
	r.store, err = unelide.Open(ctx, r.location())
	r.transport = &unelide.Transport{Store: r.store, Base: r, Session: session, Options: unelide.Options{
		Budget: r.budget, Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}}
	return err
}

// converse runs the conversation, with one restart.
func (r *run) converse(ctx context.Context) error {
	r.say(r.newTurn(request, 400))
	r.mayRecall = true
	restart := steps/2 + r.random.IntN(steps/2)
	for n := range steps {
		if n == restart {
			if err := errors.Join(r.store.Close(), r.start(ctx)); err != nil {
				return err
			}
		}
		if err := r.step(); err != nil {
			return fmt.Errorf("step %d: %w", n, err)
		}
	}
	return nil
}

// patience is how long a model that only recalls keeps it up.
const patience = 30

func (r *run) recallWithoutEnd() error {
	r.script = slices.Repeat([]func(*fake.Request) fake.Reply{r.recall}, patience)
	_, err := r.send()
	r.endless = patience - len(r.script)
	return err
}

func (r *run) inspectStore(ctx context.Context) error {
	for _, v := range r.views {
		for _, ref := range refsIn(strings.Join(v.written(), "\n")) {
			if _, known := r.events[ref]; known {
				continue
			}
			if event, err := r.witness.Read(ctx, ref); err == nil {
				r.events[ref] = event
			}
		}
	}
	hits, err := r.witness.Search(ctx, secret, 0)
	r.secretHits = len(hits)
	files, _ := filepath.Glob(r.location() + "*")
	for _, file := range files {
		data, readErr := os.ReadFile(file)
		err = errors.Join(err, readErr)
		r.credentialStored = r.credentialStored || bytes.Contains(data, []byte(credential))
	}
	return err
}

// goOnWithoutStore adds more than a budget of turns after the store has closed.
func (r *run) goOnWithoutStore() error {
	if r.ceiling > 0 {
		return nil // With no new fold, the provider could only refuse.
	}
	r.views, r.mayRecall, r.witness, r.storedTurns = nil, false, nil, len(r.turns)
	for range 3 {
		t := r.newTurn(request, 1)
		t.text += r.prose(2 * r.budget)
		r.say(t)
		if err := r.step(); err != nil {
			return fmt.Errorf("without a store: %w", err)
		}
	}
	r.storeless = r.views
	return nil
}

// send posts the history, and gives the messages that the reply adds to it.
func (r *run) send() ([]string, error) {
	path, body := r.format.request(call{r.system, r.messages, r.streamed, r.thinking})
	req, err := http.NewRequest(http.MethodPost, "http://provider.test"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+credential)
	resp, err := r.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("got status %d and %s", resp.StatusCode, answer)
	case r.streamed:
		return r.format.echoStream(eventData(string(answer))), nil
	}
	return r.format.echo(gjson.ParseBytes(answer)), nil
}

// RoundTrip is the way to the provider.
func (r *run) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	w := httptest.NewRecorder()
	r.provider.ServeHTTP(w, req)
	if log := r.provider.Log(); log[len(log)-1].Rejection != nil {
		r.refusals = append(r.refusals, log[len(log)-1].Rejection)
	}
	return w.Result(), nil
}

// reply records an accepted request, and plays the model's next move.
func (r *run) reply(req *fake.Request) fake.Reply {
	v := newView(req, r.turns)
	r.views = append(r.views, v)
	for i, t := range v.turns {
		if _, seen := r.omitted[i]; !seen && !v.whole(i) && r.witness != nil {
			r.omitted[i] = r.stored(t)
		}
	}
	if len(r.script) == 0 {
		return fake.Reply{Text: "I was asked once too often."}
	}
	answer := r.script[0](req)
	r.script = r.script[1:]
	answer.Thinking = when(r.thinking, fmt.Sprintf("Thought %d.", len(r.provider.Log())))
	return answer
}

// stored gives the text that the store has for a turn, or why it has none.
func (r *run) stored(t turn) string {
	ctx := context.Background()
	hits, err := r.witness.Search(ctx, t.mark, 0)
	for _, hit := range hits {
		var event unelide.Event
		event, err = r.witness.Read(ctx, hit.Ref)
		// The model's searches have the mark too, but nothing after it.
		if strings.Contains(event.Text, t.mark+" ") {
			return event.Text
		}
	}
	return fmt.Sprintf("nothing, in %d hits and with error %v", len(hits), err)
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
