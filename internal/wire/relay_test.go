package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

func ours(tool string) bool { return tool == "history_read" }

// A recording is the upstream side of one reply.
type recording struct {
	path   string
	api    transcript.API
	rounds []string
}

func recordings() (all []recording) {
	for _, path := range must(filepath.Glob("testdata/streams/*.sse")) {
		api, _, _ := strings.Cut(filepath.Base(path), "-")
		all = append(all, recording{path, transcript.API(api), strings.Split(string(must(os.ReadFile(path))), "=== round\n")})
	}
	return all
}

// drain relays one round. A clean end gives no error.
func drain(r *wire.Relay, stream io.Reader) (string, error) {
	var sent strings.Builder
	for r.Begin(stream); ; {
		out, err := r.Next()
		if errors.Is(err, io.EOF) {
			return sent.String(), nil
		} else if err != nil {
			return sent.String(), err
		}
		sent.Write(out)
	}
}

// play gives all that a relay says about a recording.
func (rec recording) play(notice string, open func(string) io.Reader) (rounds, end string) {
	var got strings.Builder
	r := newRelay(rec.api, ours)
	for _, stream := range rec.rounds {
		sent, err := drain(r, open(stream))
		round := r.Round()
		fmt.Fprintf(&got, "%s# round: err=%v relayed=%t truncated=%t usage=%+v error=%q\n# %s\n\n",
			sent, err, r.Relayed(), round.Truncated, round.Usage, round.Error, bytes.Join(round.Messages, []byte("\n# ")))
	}
	return got.String(), string(r.End(notice))
}

func whole(stream string) io.Reader { return strings.NewReader(stream) }

func TestRelayGolden(t *testing.T) {
	for _, rec := range recordings() {
		rounds, end := rec.play("", whole)
		_, noticed := rec.play("[notice]", whole)
		got := rounds + end + "# or with a notice:\n\n" + noticed
		path := strings.TrimSuffix(rec.path, "sse") + "golden"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want := string(must(os.ReadFile(path))); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
}

func TestAnySplitOfAStreamGivesTheSameOutput(t *testing.T) {
	for _, rec := range recordings() {
		for seed := range uint64(testenv.Scale(6, 40)) {
			random := rand.New(rand.NewPCG(seed, 0))
			ending := strings.NewReplacer("\n", []string{"\n", "\r\n"}[seed%2])
			want := fmt.Sprint(rec.play("", func(stream string) io.Reader { return whole(ending.Replace(stream)) }))
			got := fmt.Sprint(rec.play("", func(stream string) io.Reader {
				var pieces []io.Reader
				for rest := ending.Replace(stream); rest != ""; {
					n := min(len(rest), 1+random.IntN(1+int(seed*seed)))
					pieces, rest = append(pieces, whole(rest[:n])), rest[n:]
				}
				return iotest.DataErrReader(io.MultiReader(pieces...))
			}))
			if got != want {
				t.Fatalf("%s, seed %d: got\n%s\nwant\n%s", rec.path, seed, got, want)
			}
		}
	}
}

func TestOneRoundWithNothingHiddenGoesAsItCame(t *testing.T) {
	for _, rec := range recordings() {
		for _, stream := range rec.rounds {
			odd := "\ufeff: hello\n\nevent: new\ndata: {\ndata: \"a\": 1}\n\ndata: not JSON\n\n" + stream
			for _, want := range []string{stream, odd, strings.ReplaceAll(odd, "\n", "\r\n"), strings.TrimSuffix(stream, "\n")} {
				r := newRelay(rec.api, nil)
				sent, err := drain(r, whole(want))
				if got := sent + string(r.End("")); got != want || err != nil {
					t.Errorf("%s: got %q, %v, want %q", rec.path, got, err, want)
				}
			}
		}
	}
}

// The reader fails if it is asked for more than the test has given it.
func TestRelayNeverReadsAhead(t *testing.T) {
	for _, rec := range recordings() {
		var upstream bytes.Buffer
		r := newRelay(rec.api, ours)
		r.Begin(io.MultiReader(&upstream, iotest.ErrReader(errors.New("read ahead"))))
		var err error
		for event := range strings.SplitAfterSeq(strings.TrimSuffix(rec.rounds[0], "\n\n"), "\n\n") {
			upstream.WriteString(strings.TrimSuffix(event, "\n\n") + "\n\n")
			if _, err = r.Next(); err != nil && !errors.Is(err, io.EOF) {
				t.Errorf("%s: got %v at %q", rec.path, err, event)
			}
		}
		if !errors.Is(err, io.EOF) && !strings.Contains(rec.path, "one-chunk") { // which has no last event
			t.Errorf("%s: got %v at the last event, want EOF", rec.path, err)
		}
	}
}

func TestBrokenStreamIsNeverASuccess(t *testing.T) {
	reset := errors.New("reset")
	for _, rec := range recordings() {
		half := rec.rounds[0][:len(rec.rounds[0])/4]
		for want, stream := range map[error]io.Reader{
			io.ErrUnexpectedEOF: whole(half), reset: io.MultiReader(whole(half), iotest.ErrReader(reset)),
		} {
			r := newRelay(rec.api, ours)
			sent, err := drain(r, stream)
			if end := r.End(""); !errors.Is(err, want) || !bytes.Contains(end, []byte(`"error":{`)) || sent != "" && !strings.HasSuffix(sent, "\n\n") {
				t.Errorf("%s: got %q, %v, %q, want whole events, %v and an error event", rec.path, sent, err, end, want)
			}
		}
	}
}

func TestEndlessEventIsRefused(t *testing.T) {
	if _, err := drain(newRelay("chat", nil), &loop{text: strings.Repeat("x", 1<<16)}); !errors.Is(err, sse.ErrTooLarge) {
		t.Errorf("got %v, want %v", err, sse.ErrTooLarge)
	}
}

func TestFailCarriesTheProvidersError(t *testing.T) {
	for _, api := range apis {
		for body, want := range map[string]string{
			"{\n\"error\": {\n\"type\":\"own\",\"message\":\"no\"}}": `{"type":"own","message":"no"}`,
			`[{"error":{"message":"no"}}]`:                           `{"message":"no","type":"rate_limit_error"}`,
			`{"error":"no"}`:                                         `{"message":"no","type":"rate_limit_error"}`,
			"<b>\n\ndata: x":                                         `{"message":"<b>\n\ndata: x","type":"rate_limit_error"}`,
		} {
			r := newRelay(api, nil)
			_, err := drain(r, bytes.NewReader(append(r.Ping(), newRelay(api, nil).Fail(429, []byte(body))...)))
			if got := string(r.Round().Error); err != nil || r.Relayed() || !strings.Contains(got, `"error":`+want[:len(want)-1]) {
				t.Errorf("%s: got %s, %v, want %s and no output", api, got, err, want)
			}
		}
	}
}

type loop struct {
	text string
	at   int
}

func (l *loop) Read(p []byte) (int, error) {
	n := copy(p, l.text[l.at:])
	l.at = (l.at + n) % len(l.text)
	return n, nil
}

// flowing gives relays in the middle of an endless run of text or arguments.
func flowing() map[string]*wire.Relay {
	relays := map[string]*wire.Relay{}
	for name, events := range map[string][2]string{
		"anthropic": {`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`, `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a\n"}}`},
		"chat":      {`{"id":"c","choices":[{"delta":{"role":"assistant"}}]}`, `{"id":"c","choices":[{"index":0,"delta":{"content":"a\n"},"finish_reason":null}],"usage":null}`},
		"chat-call": {`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"t","function":{"name":"bash"}}]}}]}`, `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"a"}}]}}]}`},
		"responses": {`{"type":"response.output_item.added","output_index":0,"item":{"id":"m"}}`, `{"type":"response.output_text.delta","sequence_number":1,"output_index":0,"item_id":"m","delta":"a\n"}`},
	} {
		relays[name] = newRelay(transcript.API(strings.TrimSuffix(name, "-call")), ours)
		relays[name].Begin(io.MultiReader(whole("data: "+events[0]+"\n\n"), &loop{text: "data: " + events[1] + "\n\n"}))
	}
	return relays
}

func TestUntouchedEventAllocatesNothing(t *testing.T) {
	for name, r := range flowing() {
		sent := 0
		if got := testing.AllocsPerRun(1000, func() { sent = len(must(r.Next())) }); got != 0 || sent == 0 {
			t.Errorf("%s: got %v allocations for %d bytes, want 0", name, got, sent)
		}
	}
}

func BenchmarkRelay(b *testing.B) {
	for name, r := range flowing() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(r.Next())
			}
		})
	}
}

func FuzzRelay(f *testing.F) {
	for _, rec := range recordings() {
		f.Add(rec.rounds[0], rec.rounds[len(rec.rounds)-1])
	}
	f.Add(`{"content":[{"type":"tool_use","name":"history_read"}],"choices":[{"message":{"content":[]}}],"output":[1]}`, `{"error":1}`)
	const gemini = `{"candidates":[{"content":{"role":"model","parts":[{"text":"So"},{"functionCall":{"name":"history_read","args":{}},"thoughtSignature":"c2ln"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9}}`
	f.Add("data: "+gemini+"\n\n", `{"response":`+gemini+`}`)
	f.Add(converseStream, `{"output":{"message":{"role":"assistant","content":[{"text":"So"},{"toolUse":{"toolUseId":"a","name":"history_read","input":{}}}]}},"stopReason":"tool_use"}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, format := range wire.Formats() {
			api := format.Name
			streamed, plain := wire.NewRelay(format, ours), wire.NewRelay(format, ours)
			var made [][]byte
			for _, text := range []string{first, second} {
				_, _ = drain(streamed, whole(reframed(format, text)))
				round, _ := plain.Add([]byte(text))
				made = append(append(made, streamed.Round().Messages...), round.Messages...)
			}
			streamed.End("notice")
			if body := plain.Body("notice"); body != nil {
				made = append(made, body)
			}
			for _, value := range made {
				if !json.Valid(value) {
					t.Errorf("%s: %q is not JSON", api, value)
				}
			}
			untouched, stream := wire.NewRelay(format, nil), reframed(format, first)
			sent, err := drain(untouched, whole(stream))
			if got := sent + string(untouched.End("")); err == nil && !strings.HasPrefix(stream+"\n\n", got) {
				t.Errorf("%s: got %q, want the start of %q", api, got, stream)
			}
		}
	})
}

const converseStream = `event: messageStart
data: {"role":"assistant"}

event: contentBlockDelta
data: {"contentBlockIndex":0,"delta":{"text":"So"}}

event: contentBlockStart
data: {"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"history_read"}}}

event: contentBlockDelta
data: {"contentBlockIndex":1,"delta":{"toolUse":{"input":"{}"}}}

event: contentBlockStop
data: {"contentBlockIndex":1}

event: messageStop
data: {"stopReason":"tool_use"}

event: metadata
data: {"usage":{"inputTokens":9,"outputTokens":3}}

`

// reframed writes server-sent events in a format's own framing. A fuzzer could
// not change a binary frame without breaking its checksum.
func reframed(format *wire.Format, stream string) string {
	if format.Framing.MediaType == codec.SSE.MediaType {
		return stream
	}
	var events sse.Reader
	events.Reset(whole(stream))
	var out []byte
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		out = format.Framing.Append(out, string(event.Name), event.Data)
	}
	return string(out)
}

func newRelay(api transcript.API, hidden func(string) bool) *wire.Relay {
	return wire.NewRelay(must(wire.Lookup(api)), hidden)
}
