package engine_test

import (
	"bytes"
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

var roomy = engine.Options{Settings: plan.Defaults(20_000), Counter: plan.Estimate, Log: slog.New(slog.DiscardHandler)}

// begin starts an exchange for a history of so many calls.
func begin(t *testing.T, e *engine.Engine, session string, calls int, o engine.Options) *engine.Exchange {
	t.Helper()
	messages := bytes.ReplaceAll(bytes.TrimSpace(history(1, calls)), []byte("\n"), []byte(","))
	r, err := wire.Split("chat", []byte(`{"model":"m","messages":[`+string(messages)+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	x, err := e.Begin(engine.Identity{Session: session}, r, o)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// stalled is a store that holds back rows and appends until their context ends or release is closed.
type stalled struct {
	store.Store
	appends bool
	release chan struct{}
}

func newStalled(t *testing.T) (*engine.Engine, *stalled) {
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s := &stalled{Store: db, release: make(chan struct{})}
	e := engine.New(s)
	t.Cleanup(func() {
		close(s.release)
		e.Close()
	})
	return e, s
}

func (s *stalled) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-s.release:
	}
	return context.Canceled
}

func (s *stalled) AddRequest(ctx context.Context, _, _ string, _ transcript.Request) error {
	return s.wait(ctx)
}

func (s *stalled) Append(ctx context.Context, session transcript.Session, entries []*transcript.Entry) (int, error) {
	if s.appends {
		return 0, s.wait(ctx)
	}
	return s.Store.Append(ctx, session, entries)
}

// wantPrompt fails if f waits for a stalled write, which takes ten seconds.
func wantPrompt(t *testing.T, what string, f func()) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
	case <-time.After(8 * time.Second):
		t.Errorf("%s waited for a stalled write", what)
		<-done
	}
}

func TestQueuedWritesHoldUpNeitherAnotherSessionNorAShutdown(t *testing.T) {
	e, _ := newStalled(t)
	for calls := range 2 {
		x := begin(t, e, "slow", calls, roomy)
		x.Body(t.Context())
		x.Receive(t.Context(), wire.Round{})
	}
	wantPrompt(t, "opening another session", func() {
		if _, err := e.Session(t.Context(), engine.Identity{Session: "other"}, "chat", roomy); err != nil {
			t.Error(err)
		}
	})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantPrompt(t, "a shutdown that was out of time", func() {
		e.Drain(ended)
		e.Flush()
	})
}

func TestARequestDoesNotWaitForAnothersWrite(t *testing.T) {
	e, disk := newStalled(t)
	begin(t, e, "s", 1, roomy).Body(t.Context())
	disk.appends = true
	begin(t, e, "s", 2, roomy).Body(t.Context())
	counting := roomy
	counting.Dry = true
	x := begin(t, e, "s", 3, counting)
	wantPrompt(t, "a count of tokens", func() { x.Body(t.Context()) })
}

func TestCompactKeepsWhatTheProxyHasLearnt(t *testing.T) {
	e := open(t, newStorePath(t))
	exchange := func(calls int, refused bool, usage int) transcript.Calibration {
		x := begin(t, e, "s", calls, roomy)
		x.Body(t.Context())
		if refused {
			x.Retry(t.Context(), wire.Refusal{Overflow: true})
		}
		x.Receive(t.Context(), wire.Round{Reply: wire.Reply{Usage: transcript.Usage{Input: usage}}})
		e.Flush()
		rows, err := e.Store().Requests(t.Context(), "", "s")
		if err != nil {
			t.Fatal(err)
		}
		return rows[len(rows)-1].Terms().Calibration
	}
	learnt := exchange(6, true, 19_000)
	if learnt.Correction == 0 || learnt.Ceiling == 0 {
		t.Fatalf("learnt %+v, want a correction and a ceiling", learnt)
	}
	tr := parse(t, history(1, 0))
	tr.Session.ID = "s"
	for _, entry := range tr.Entries {
		entry.Seal("s", transcript.ID{})
	}
	if _, err := e.Compact(t.Context(), "", tr, plan.Defaults(5_000), false); err != nil {
		t.Fatal(err)
	}
	if got := exchange(6, false, 0); got != learnt {
		t.Errorf("after compact it knows %+v, want %+v", got, learnt)
	}
}

func TestASlowRequestKeepsACeilingLearntMeanwhile(t *testing.T) {
	e := open(t, newStorePath(t))
	slow, refused := begin(t, e, "s", 1, roomy), begin(t, e, "s", 6, roomy)
	slow.Body(t.Context())
	refused.Body(t.Context())
	refused.Retry(t.Context(), wire.Refusal{Overflow: true})
	refused.Receive(t.Context(), wire.Round{})
	slow.Receive(t.Context(), wire.Round{})
	e.Flush()
	rows, err := e.Store().Requests(t.Context(), "", "s")
	if err != nil || len(rows) != 2 {
		t.Fatalf("got %d rows and %v, want two rows", len(rows), err)
	}
	if first, second := rows[0].Terms().Ceiling, rows[1].Terms().Ceiling; first == 0 || second != first {
		t.Errorf("the rows have the ceilings %d and %d, want the learnt one in both", first, second)
	}
}

// tiring is a store that takes only so many appends.
type tiring struct {
	store.Store
	left int
}

func (s *tiring) Append(ctx context.Context, session transcript.Session, entries []*transcript.Entry) (int, error) {
	if s.left == 0 {
		return 0, context.DeadlineExceeded
	}
	s.left--
	return s.Store.Append(ctx, session, entries)
}

// The race detector sees a fault here: the write fails while Body weighs the request.
func TestAHugeViewIsSentThoughItsWriteFails(t *testing.T) {
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	e := engine.New(&tiring{Store: db, left: 1})
	defer e.Close()
	o := roomy
	o.Settings = plan.Defaults(2_000_000)
	for _, calls := range []int{1, 900} {
		x := begin(t, e, "s", calls, o)
		body := x.Body(t.Context())
		x.Settle()
		if calls > 1 && len(body) < 3_000_000 {
			t.Errorf("got a body of %d bytes, want the whole history", len(body))
		}
	}
}

func TestRetriesOfALongFirstRequestMakeProgress(t *testing.T) {
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	disk := &tiring{Store: db}
	e := engine.New(disk)
	defer e.Close()
	for try := 1; try <= 10; try++ {
		disk.left = 1
		x := begin(t, e, "s", 500, roomy)
		body := x.Body(t.Context())
		x.Settle()
		if bytes.Contains(body, []byte("turns omitted]")) {
			if try == 1 {
				t.Error("the history is too short to need several commits")
			}
			return
		}
	}
	t.Error("ten tries of one commit each never stored it all")
}
