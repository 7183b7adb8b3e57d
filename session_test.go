package unelide

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

var apis = []API{Anthropic, Chat, Responses}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSession(t *testing.T, api API, o Options) *Session {
	t.Helper()
	return must(openStore(t, filepath.Join(t.TempDir(), "store.db")).Session(t.Context(), "s", api, o))
}

func say(role, text string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, text) }

// calls writes a reply that calls tool once for each pair of an id and arguments.
func calls(api API, tool string, pairs ...string) string {
	var all []string
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, fmt.Sprintf(map[API]string{
			Anthropic: `{"type":"tool_use","id":%q,"name":%q,"input":%s}`,
			Chat:      `{"type":"function","id":%q,"function":{"name":%q,"arguments":%q}}`,
			Responses: `{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`,
		}[api], pairs[i], tool, pairs[i+1]))
	}
	return fmt.Sprintf(map[API]string{
		Anthropic: `{"role":"assistant","content":[%s]}`, Chat: `{"role":"assistant","tool_calls":[%s]}`, Responses: `[%s]`,
	}[api], strings.Join(all, ","))
}

func result(api API, id, text string) string {
	return fmt.Sprintf(map[API]string{
		Anthropic: `{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`,
		Chat:      `{"role":"tool","tool_call_id":%q,"content":%q}`,
		Responses: `{"type":"function_call_output","call_id":%q,"output":%q}`,
	}[api], id, text)
}

func work(ctx context.Context, s *Session, api API, step int) {
	id := fmt.Sprint("c", step)
	must(s.Append(ctx, calls(api, "look", id, fmt.Sprintf(`{"step":%d}`, step))))
	must(s.Append(ctx, result(api, id, strings.Repeat(fmt.Sprintf("line of step%d\n", step), 60))))
}

func validView(t *testing.T, s *Session, api API) View {
	t.Helper()
	view := must(s.View(t.Context(), nil))
	if err := fakeprovider.Check(string(api), view.Body); err != nil {
		t.Fatalf("got %v for %s, want a valid request", err, view.Body)
	}
	return view
}

func TestSessionKeepsPinsHandlesAndBytesAcrossRestarts(t *testing.T) {
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) {
			ctx, path, o := t.Context(), filepath.Join(t.TempDir(), "store.db"), Options{Budget: 4000}
			s := must(openStore(t, path).Session(ctx, "s", api, o))
			must(s.Append(ctx, []string{say("user", "begin"), say("assistant", "ready")}))
			pin := `{"role": "user",  "content": "never <touch> prod"}`
			must(s.Append(ctx, pin, WithPin()))
			must(s.Append(ctx, calls(api, "look", "h", "{}")))
			ref := must(s.Append(ctx, result(api, "h", "it went well"), WithResult("h", Denied, "/spool/seven.json")))[0]
			must(s.Append(ctx, say("user", "go on")))

			last := validView(t, s, api)
			for step := range 40 {
				work(ctx, s, api, step)
				if step%7 == 0 {
					s = must(openStore(t, path).Session(ctx, "s", api, o))
				}
				view := validView(t, s, api)
				if again := validView(t, must(openStore(t, path).Session(ctx, "s", api, o)), api); !bytes.Equal(again.Body, view.Body) {
					t.Fatalf("step %d: got %s after a restart, want %s", step, again.Body, view.Body)
				}
				for i, message := range last.Messages {
					if view.Window == last.Window && !bytes.Equal(message, view.Messages[i]) {
						t.Fatalf("step %d: message %d changed without a fold", step, i)
					}
				}
				if view.Tokens > o.Budget || !bytes.Contains(view.Body, []byte(pin)) {
					t.Fatalf("step %d: got %d tokens in %s, want the pin within %d", step, view.Tokens, view.Body, o.Budget)
				}
				last = view
				if view.Window > 1 && !bytes.Contains(view.Body, []byte("/spool/seven.json")) {
					t.Fatalf("window %d: got %s, want the handle in it", view.Window, view.Body)
				}
			}
			if got, want := must(s.Read(ctx, ref)), (Event{ref, "it went well", Denied}); got != want || last.Window < 4 {
				t.Errorf("got %+v in window %d, want %+v after three folds", got, last.Window, want)
			}
		})
	}
}

func TestCallsWithoutResultsNeverMakeAViewInvalid(t *testing.T) {
	for _, api := range apis {
		for _, next := range []string{say("user", "stop"), say("assistant", "I gave up")} {
			ctx, s := t.Context(), newSession(t, api, Options{})
			must(s.Append(ctx, say("user", "begin")))
			must(s.Append(ctx, calls(api, "look", "a", "{}", "b", "{}", "c", "{}")))
			validView(t, s, api)
			must(s.Append(ctx, result(api, "b", "late")))
			before := validView(t, s, api)
			must(s.Append(ctx, []string{next, say("user", "and now?")}))
			after := validView(t, s, api)
			if got := must(s.Search(ctx, "recorded", 0)); len(got) != 1 || got[0].Outcome != Unknown {
				t.Errorf("%s: got %+v, want a result with an unknown outcome", api, got)
			}
			if got, want := fmt.Sprintf("%s", after.Messages[:len(before.Messages)]), fmt.Sprintf("%s", before.Messages); got != want {
				t.Errorf("%s: got the prefix %s, want %s", api, got, want)
			}
		}
	}
}

func TestBadInputIsInvalidAndStoresNothing(t *testing.T) {
	ctx, s := t.Context(), newSession(t, Anthropic, Options{})
	if _, err := s.View(ctx, nil); !errors.Is(err, ErrInvalid) {
		t.Errorf("an empty session: got %v, want ErrInvalid", err)
	}
	must(s.Append(ctx, []string{say("user", "begin"), calls(Anthropic, "look", "a", "{}")}))
	want, good := validView(t, s, Anthropic), result(Anthropic, "a", "fine")
	failure := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"nil":             failure(s.Append(ctx, nil)),
		"plain text":      failure(s.Append(ctx, "hello")),
		"no role":         failure(s.Append(ctx, `{"content":"x"}`)),
		"no JSON":         failure(s.Append(ctx, func() {})),
		"another format":  failure(s.Append(ctx, result(Chat, "a", "x"))),
		"answered twice":  failure(s.Append(ctx, []string{good, good})),
		"unknown call":    failure(s.Append(ctx, good, WithResult("b", OK, ""))),
		"unknown outcome": failure(s.Append(ctx, good, WithResult("a", "great", ""))),
		"history":         failure(s.View(ctx, `{"messages":[`+say("user", "x")+`]}`)),
		"malformed ref":   failure(s.Read(ctx, "seven")),
		"unknown tool":    failure(s.Call(ctx, "notes_read", nil)),
	} {
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: got %v, want ErrInvalid", name, err)
		}
	}
	if got := validView(t, s, Anthropic); !bytes.Equal(got.Body, want.Body) {
		t.Errorf("got %s, want %s", got.Body, want.Body)
	}
}

func TestSessionRefusesAnotherFormatAndExpires(t *testing.T) {
	ctx, store := t.Context(), openStore(t, filepath.Join(t.TempDir(), "store.db"))
	s := must(store.Session(ctx, "s", Chat, Options{}))
	ref := must(s.Append(ctx, say("user", "begin")))[0]
	if _, err := store.Session(ctx, "s", Anthropic, Options{}); !errors.Is(err, ErrInvalid) {
		t.Errorf("another format: got %v, want ErrInvalid", err)
	}
	if _, err := must(store.Session(ctx, "other", Chat, Options{})).Read(ctx, ref); !errors.Is(err, ErrNotFound) {
		t.Errorf("another session's ref: got %v, want ErrNotFound", err)
	}
	if err := store.engine.Store().Expire(ctx, "", "s", time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	_, readErr := s.Read(ctx, ref)
	if _, err := s.View(ctx, nil); !errors.Is(err, ErrExpired) || !errors.Is(readErr, ErrExpired) {
		t.Errorf("got %v and %v, want ErrExpired", err, readErr)
	}
}

func TestUsageInAResponseCorrectsTheEstimate(t *testing.T) {
	ctx, store, o := t.Context(), openStore(t, filepath.Join(t.TempDir(), "store.db")), Options{Budget: 4000}
	s := must(store.Session(ctx, "s", Chat, o))
	must(s.Append(ctx, say("user", strings.Repeat("word ", 1000))))
	counted := 2 * validView(t, s, Chat).Tokens
	must(s.Append(ctx, fmt.Sprintf(`{"choices":[{"message":%s}],"usage":{"prompt_tokens":%d}}`, say("assistant", "ok"), counted)))
	if got := validView(t, must(store.Session(ctx, "s", Chat, o)), Chat).Tokens; got < counted {
		t.Errorf("got %d tokens, want at least %d", got, counted)
	}
	store.engine.Flush()
	if rows := must(store.engine.Store().Requests(ctx, "", "s")); len(rows) != 1 || rows[0].Usage.Input != counted {
		t.Errorf("got the rows %+v, want one with %d tokens", rows, counted)
	}
}

func TestNotesFollowTheOrderOfCalls(t *testing.T) {
	for _, api := range apis {
		ctx, s := t.Context(), newSession(t, api, Options{Mode: ModeNotes, Budget: 5000})
		first, second := `{"name":"plan","text":"alpha"}`, `{"name":"plan","text":"beta","append":true}`
		must(s.Append(ctx, say("user", "begin")))
		if _, err := s.Call(ctx, "notes_write", []byte(first)); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: a write that is not in the log: got %v, want ErrInvalid", api, err)
		}
		must(s.Append(ctx, calls(api, "notes_write", "a", first, "b", second)))
		for i, arguments := range []string{first, second} {
			got := must(s.Call(ctx, "notes_write", []byte(arguments)))
			if want := fmt.Sprint("version ", i+1); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %s", api, got, want)
			}
			must(s.Append(ctx, result(api, "ab"[i:i+1], got)))
		}
		for step := range 30 {
			work(ctx, s, api, step)
			validView(t, s, api)
		}
		view := validView(t, s, api)
		if got := must(s.Call(ctx, "notes_read", []byte(`{"name":"plan"}`))); !strings.Contains(got, "alpha\nbeta") || view.Window < 2 {
			t.Errorf("%s: got %q in window %d, want both lines after a fold", api, got, view.Window)
		}
	}
}

type summary string

func (s summary) Summarize(context.Context, string, int) (string, error) { return string(s), nil }

func TestSummaryAndChatRecallReachTheView(t *testing.T) {
	for _, allowed := range []bool{true, false} {
		o := Options{Budget: 4000, Mode: ModeSummary, Summarizer: summary("They spoke of boats."), ChatRecall: true}
		if !allowed {
			o.Authorize = func(context.Context, string, string) error { return io.EOF }
		}
		ctx, s := t.Context(), newSession(t, Chat, o)
		for turn := range 40 {
			text := strings.Repeat("filler ", 100)
			if turn == 3 {
				text += "the catamaran is moored at pier nine"
			}
			must(s.Append(ctx, []string{say("assistant", text), say("user", fmt.Sprint("turn ", turn))}))
			must(s.View(ctx, "{}"))
		}
		must(s.Append(ctx, []string{say("assistant", "yes"), say("user", "where is my catamaran?")}))
		view := must(s.View(ctx, "{}"))
		if got := bytes.Contains(view.Messages[len(view.Messages)-1], []byte("pier nine")); got != allowed || !bytes.Contains(view.Body, []byte("of boats")) {
			t.Errorf("got %s, want the summary, and recall to be %t", view.Body, allowed)
		}
	}
}

func TestDeniedEventsAreUnknownAndUncounted(t *testing.T) {
	open := map[string]bool{}
	ctx, s := t.Context(), newSession(t, Chat, Options{Authorize: func(_ context.Context, session, ref string) error {
		if session != "s" || !open[ref] {
			return errors.New("not yours")
		}
		return nil
	}})
	var refs []string
	for i := range 100 {
		refs = append(refs, must(s.Append(ctx, say("user", fmt.Sprint("walrus ", i))))...)
	}
	open[refs[0]], open[refs[99]] = true, true
	if _, err := s.Read(ctx, refs[1]); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
	hits, text := must(s.Search(ctx, "walrus", 0)), must(s.Call(ctx, "history_search", []byte(`{"query":"walrus"}`)))
	if len(hits) != 2 || strings.Count(text, "r-") != 2 || strings.Contains(text, "cursor") {
		t.Errorf("got %+v and %q, want two hits and no more to come", hits, text)
	}
}

func TestTransportAsksAuthorize(t *testing.T) {
	for want, verdict := range map[bool]error{true: nil, false: io.EOF} {
		provider := fakeprovider.New(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
			if last := r.Messages[len(r.Messages)-1]; len(last.Results) > 0 {
				return fakeprovider.Reply{Text: last.Results[0].Text}
			}
			return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: "history_search", Arguments: `{"query":"question"}`}}}
		}})
		client := &http.Client{Transport: &Transport{
			Store: openStore(t, filepath.Join(t.TempDir(), "store.db")), Base: inProcess{provider},
			Options: Options{Authorize: func(context.Context, string, string) error { return verdict }},
		}}
		resp, err := client.Post("http://provider.test/v1/chat/completions", "application/json", strings.NewReader(longChat()))
		if err != nil {
			t.Fatal(err)
		}
		body := must(io.ReadAll(resp.Body))
		resp.Body.Close()
		if got := bytes.Contains(body, []byte("question 3")); got != want {
			t.Errorf("got %s, want hits to be %t", body, want)
		}
	}
}

func TestConcurrentAppendsAllLandOnOnePath(t *testing.T) {
	ctx, store := t.Context(), openStore(t, filepath.Join(t.TempDir(), "store.db"))
	twins := []*Session{must(store.Session(ctx, "s", Chat, Options{})), must(store.Session(ctx, "s", Chat, Options{}))}
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			must(twins[i%2].Append(ctx, json.RawMessage(say("user", fmt.Sprint(i)))))
			must(twins[i%2].View(ctx, nil))
		})
	}
	group.Wait()
	if got := len(validView(t, twins[0], Chat).Messages); got != 20 {
		t.Errorf("got %d messages, want 20", got)
	}
}
