package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// callsPerJob fold several times under the options of send.
const callsPerJob = 40

// job gives the messages of job n after so many calls. Each job starts afresh, as
// a history does that its client has compacted, and one result in ten is spilled.
func job(n, calls int) []byte {
	b := fmt.Appendf(nil, `{"role":"user","content":"Check every part of build %d."}`, n)
	for i := range calls {
		lines := 60
		if i%10 == 9 {
			lines = 600
		}
		b = fmt.Appendf(b, `,{"role":"assistant","tool_calls":[{"id":"c%[1]d","type":"function","function":`+
			`{"name":"shell","arguments":"{\"command\":\"check --build %[2]d --part %[1]d --with every-piece-that-it-has\"}"}}]}`+
			`,{"role":"tool","tool_call_id":"c%[1]d","content":"%[3]s"}`, i, n, strings.Repeat(fmt.Sprintf(`part %d was checked and sound\n`, i), lines))
	}
	return b
}

// send takes messages through an exchange of the session "s", and gives what the provider is sent.
func send(t *testing.T, e *engine.Engine, messages []byte) []byte {
	t.Helper()
	r, err := wire.Split("chat", fmt.Appendf(nil, `{"model":"m","messages":[%s]}`, messages))
	if err != nil {
		t.Fatal(err)
	}
	o := roomy
	o.Settings = plan.Defaults(6_000)
	x, err := e.Begin(engine.Identity{Session: "s"}, r, o)
	if err != nil {
		t.Fatal(err)
	}
	body := x.Body(t.Context())
	x.Settle()
	x.Receive(t.Context(), wire.Round{})
	e.Flush()
	return body
}

func liveBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// recorded counts the session's folds, and the text of all its records.
func recorded(t *testing.T, e *engine.Engine) (folds, textBytes int) {
	t.Helper()
	records, err := e.Store().Records(t.Context(), "", "s")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		textBytes += len(r.Text)
		if r.Kind == transcript.FoldRecord {
			folds++
		}
	}
	return folds, textBytes
}

// retained gives the bytes that a new engine keeps alive after work.
func retained(db store.Store, work func(*engine.Engine)) int {
	e := engine.New(db)
	work(e)
	with := liveBytes()
	runtime.KeepAlive(e)
	return with - liveBytes()
}

func TestMemoryDoesNotHoldWhatNoViewShows(t *testing.T) {
	e := open(t, newStorePath(t))
	// Nine jobs leave as many idle branches as a session keeps.
	measure := func(from, to int) (live, resumed, text int) {
		live = retained(e.Store(), func(e *engine.Engine) {
			for n := from; n < to; n++ {
				for calls := 4; calls <= callsPerJob; calls += 4 {
					send(t, e, job(n, calls))
				}
			}
		})
		resumed = retained(e.Store(), func(e *engine.Engine) { send(t, e, job(to-1, callsPerJob)) })
		folds, text := recorded(t, e)
		t.Logf("%d folds, and %d bytes of records: the session holds %d bytes, and %d when resumed", folds, text, live, resumed)
		return live, resumed, text
	}
	live, resumed, text := measure(10, 19)
	laterLive, laterResumed, laterText := measure(19, 40)
	text = laterText - text
	if grown := laterLive - live; grown > text/3 {
		t.Errorf("the session grew by %d bytes with %d bytes of records that are out of view", grown, text)
	}
	if grown := laterResumed - resumed; grown > text/3 {
		t.Errorf("the resumed session grew by %d bytes with %d bytes of records that are out of view", grown, text)
	}
}

func TestALongPathHoldsOnlyItsLatestFolds(t *testing.T) {
	const calls = 6 * callsPerJob
	disk := &watched{Store: open(t, newStorePath(t)).Store()}
	e := engine.New(disk)
	sent := map[int][]byte{}
	for n := 4; n <= calls; n += 4 {
		sent[n] = send(t, e, job(0, n))
	}
	reads := 0
	disk.beforeFill = func() { reads++ }
	for want, n := range []int{calls - callsPerJob, callsPerJob} {
		if got := send(t, e, job(0, n)); !bytes.Equal(got, sent[n]) || reads != want {
			t.Errorf("going back to call %d took %d reads, want %d, and sent\n%s\nwant\n%s", n, reads, want, got, sent[n])
		}
	}
}

func TestAResumeReadsNoOtherBranch(t *testing.T) {
	path := newStorePath(t)
	e := open(t, path)
	send(t, e, job(0, 2))
	send(t, e, job(1, callsPerJob))
	compacted := []byte(`{"role":"user","content":"This session is being continued from a previous conversation that ran out of context. All is well."}`)
	rewritten := bytes.Replace(job(1, callsPerJob), []byte("part 3 was"), []byte("cleared"), 1)
	for _, messages := range [][]byte{rewritten, compacted} {
		disk := &watched{Store: open(t, path).Store()}
		send(t, engine.New(disk), messages)
		if disk.paths == 0 || disk.logs > 0 {
			t.Errorf("%.60s: read %d paths and %d whole logs, want only paths", messages, disk.paths, disk.logs)
		}
	}
}

// watched is a store that counts its reads, and can fail or delay those of records.
type watched struct {
	store.Store
	paths, logs int
	broken      bool
	beforeFill  func()
}

func (w *watched) Path(ctx context.Context, owner, session string, leaf transcript.ID) ([]*transcript.Entry, error) {
	w.paths++
	return w.Store.Path(ctx, owner, session, leaf)
}

func (w *watched) Entries(ctx context.Context, owner, session string) iter.Seq2[*transcript.Entry, error] {
	w.logs++
	return w.Store.Entries(ctx, owner, session)
}

func (w *watched) Changes(ctx context.Context, owner, session string, since store.Cursor) (store.Changes, error) {
	if w.broken {
		return store.Changes{}, io.ErrUnexpectedEOF
	}
	return w.Store.Changes(ctx, owner, session, since)
}

func (w *watched) Fill(ctx context.Context, owner, session string, erasures int, outlines []*transcript.Record) (bool, error) {
	if w.broken {
		return false, io.ErrUnexpectedEOF
	}
	if w.beforeFill != nil {
		w.beforeFill()
	}
	return w.Store.Fill(ctx, owner, session, erasures, outlines)
}

func TestARewindToAnyFoldGetsTheViewThatItHad(t *testing.T) {
	path := newStorePath(t)
	engines := []*engine.Engine{open(t, path), open(t, path)}
	var sent [][]byte
	for i := range callsPerJob {
		sent = append(sent, send(t, engines[i/7%2], job(0, i+1)))
	}
	folds, _ := recorded(t, engines[0])
	for n, i := range rand.New(rand.NewPCG(1, 2)).Perm(callsPerJob) {
		if got := send(t, engines[n%2], job(0, i+1)); !bytes.Equal(got, sent[i]) {
			t.Fatalf("after %d calls it sent\n%s\nwant\n%s", i+1, got, sent[i])
		}
	}
	if now, _ := recorded(t, engines[0]); folds < 3 || now != folds {
		t.Errorf("%d folds became %d, want three or more and no new one", folds, now)
	}
}

func TestAPurgeReachesAFoldThatIsBeingRead(t *testing.T) {
	const secret = "--build 0 --part 1 "
	path := newStorePath(t)
	e := open(t, path)
	if body := send(t, e, job(0, 20)); !bytes.Contains(body, []byte(secret)) || !bytes.Contains(body, []byte("turns omitted]")) {
		t.Fatalf("no fold lists the call: %s", body)
	}
	entries, err := e.Lineage(t.Context(), "", "s")
	if err != nil {
		t.Fatal(err)
	}
	disk := &watched{Store: open(t, path).Store()}
	disk.beforeFill = sync.OnceFunc(func() {
		if _, err := e.Store().PurgeEvent(t.Context(), "", entries[3].Events[0].Ref); err != nil {
			t.Error(err)
		}
	})
	got := send(t, engine.New(disk), job(0, 20))
	if bytes.Contains(got, []byte(secret)) || !bytes.Contains(got, []byte("turns omitted]")) {
		t.Errorf("want a fold without the purged call: %s", got)
	}
	if held := send(t, e, job(0, 20)); !bytes.Equal(held, got) {
		t.Errorf("the process that held the old fold sent\n%s\nwant\n%s", held, got)
	}
}

func TestTheLastViewOutlastsTheStore(t *testing.T) {
	path := newStorePath(t)
	disk := &watched{Store: open(t, path).Store()}
	e := engine.New(disk)
	earlier := send(t, e, job(0, 20))
	want := send(t, e, job(0, callsPerJob))
	send(t, e, job(0, callsPerJob+1))
	for n := 1; n <= 3; n++ { // other branches fold meanwhile
		send(t, e, job(n, callsPerJob))
	}
	host, err := e.Session(t.Context(), engine.Identity{Session: "s"}, "chat", roomy)
	if err != nil {
		t.Fatal(err)
	}
	disk.broken = true
	if got := send(t, e, job(0, callsPerJob)); !bytes.Equal(got, want) {
		t.Errorf("it sent\n%s\nwant\n%s", got, want)
	}
	if got := send(t, e, job(0, 20)); !bytes.Equal(got, earlier) {
		t.Errorf("after a short rewind it sent\n%s\nwant\n%s", got, earlier)
	}
	if view, err := host.View(t.Context(), nil); err != nil || view.Window != 2 {
		t.Errorf("a session that was just opened gave window %d and %v, want its fold", view.Window, err)
	}
}
