package guarantees

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// attachments give a user's message with a picture, and one with a PDF, from its text and its base64.
var attachments = map[unelide.API][2]string{
	unelide.Anthropic: {
		`{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":%[2]q}},{"type":"text","text":%[1]q}]}`,
		`{"role":"user","content":[{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":%[2]q}},{"type":"text","text":%[1]q}]}`,
	},
	unelide.Converse: {
		`{"role":"user","content":[{"text":%q},{"image":{"format":"png","source":{"bytes":%q}}}]}`,
		`{"role":"user","content":[{"text":%[1]q},{"document":{"format":"pdf","name":%.9[1]q,"source":{"bytes":%[2]q}}}]}`,
	},
	unelide.Chat: {
		`{"role":"user","content":[{"type":"text","text":%q},{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}]}`,
		`{"role":"user","content":[{"type":"text","text":%q},{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,%s"}}]}`,
	},
	unelide.Gemini: {
		`{"role":"user","parts":[{"text":%q},{"inlineData":{"mimeType":"image/png","data":%q}}]}`,
		`{"role":"user","parts":[{"text":%q},{"inlineData":{"mimeType":"application/pdf","data":%q}}]}`,
	},
	unelide.Responses: {
		`{"role":"user","content":[{"type":"input_text","text":%q},{"type":"input_image","image_url":"data:image/png;base64,%s"}]}`,
		`{"role":"user","content":[{"type":"input_text","text":%q},{"type":"input_file","filename":"a.pdf","file_data":"data:application/pdf;base64,%s"}]}`,
	},
}

// referring is a conversation full of things that point at others.
type referring struct {
	*run
	t        *testing.T
	files    map[string]string // by path: the text of its first read
	pointers map[string]string // by call id: the text that an "unchanged" answer means
	media    map[string]string // by the mark of its message: its base64
	running  []string          // the ids of background agents
	last     *fake.Request

	mended, recalled, foldedJobs int // how much there was to check
}

func TestGuaranteeNothingDangles(t *testing.T) {
	for _, f := range formats {
		for seed := range testenv.Scale(1, 4) {
			name := fmt.Sprintf("%s,seed=%d", f.api, seed)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				if attachments[f.api][0] == "" {
					t.Fatal("add this format to attachments")
				}
				r := &referring{t: t, files: map[string]string{}, pointers: map[string]string{}, media: map[string]string{}, run: &run{
					condition: condition{budget: 12_000, thinking: true}, format: f, streamed: seed%2 == 1, random: seeded(name),
					events: map[string]unelide.Event{}, folder: t.TempDir(), system: "You are a careful engineer.",
				}}
				r.converse()
				if len(r.refusals) > 0 || r.mended == 0 || r.recalled == 0 || r.foldedJobs == 0 {
					t.Errorf("got refusals %v, and %d mended pointers, %d recalled attachments and %d folded jobs; want no refusal and some of each",
						r.refusals, r.mended, r.recalled, r.foldedJobs)
				}
			})
		}
	}
}

func (r *referring) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v\nthe provider refused %v", err, r.refusals)
	}
}

func (r *referring) converse() {
	ctx := context.Background()
	r.provider = fake.New(fake.Config{Reply: r.look})
	r.must(r.start(ctx))
	defer func() { r.must(r.store.Close()) }()
	r.say(r.newTurn(request, 100))
	const rounds = 60
	for n := range rounds {
		if n == rounds/2 {
			r.must(r.store.Close())
			r.must(r.start(ctx))
		}
		switch {
		case n%15 == 2:
			r.attach(n / 15 % 2)
		case n%15 == 4:
			id := fmt.Sprintf("a%016x", r.random.Uint64())
			r.use("Agent", `{"description":"audit `+id[:4]+`"}`, "Async agent launched successfully.\nagentId: "+id+" (internal)")
			r.running = append(r.running, id)
		case r.random.IntN(3) == 0:
			r.read(fmt.Sprintf("/repo/file%d.go", r.random.IntN(3)))
		default:
			r.use("shell", fmt.Sprintf(`{"command":"./check %d"}`, n), r.prose(4000))
		}
	}
}

// exchange has the model give that reply, after at times reading an attachment that it cannot see.
func (r *referring) exchange(answer fake.Reply) {
	r.script = []func(*fake.Request) fake.Reply{func(req *fake.Request) fake.Reply {
		listed := regexp.MustCompile(`(r-\w+) 1 (?:image|document) from the user, with "(\w+)`).FindAllStringSubmatch(req.Text(), -1)
		if len(listed) == 0 || r.random.IntN(6) > 0 {
			return answer
		}
		wanted := listed[r.random.IntN(len(listed))]
		r.recalls++
		read := fake.Call{ID: fmt.Sprint(recallID, r.recalls), Name: "history_read", Arguments: `{"ref":"` + wanted[1] + `"}`}
		wantBack := func(req *fake.Request) fake.Reply {
			if r.recalled++; !bytes.Contains(req.Body, []byte(r.media[wanted[2]])) {
				r.t.Errorf("reading %s did not return the attachment of %s", wanted[1], wanted[2])
			}
			return answer
		}
		if len(answer.Calls) > 0 && r.random.IntN(2) == 0 { // in one reply with the client's own call
			return fake.Reply{Calls: append([]fake.Call{read}, answer.Calls...)}
		}
		r.script = append(r.script, wantBack)
		return fake.Reply{Calls: []fake.Call{read}}
	}}
	echo, err := r.send()
	r.must(err)
	r.messages = append(r.messages, echo...)
}

func (r *referring) use(tool, arguments, output string) (callID string) {
	r.marks++
	callID = fmt.Sprint("call_", r.marks)
	r.exchange(fake.Reply{Calls: []fake.Call{{ID: callID, Name: tool, Arguments: arguments}}})
	r.messages = append(r.messages, r.format.results([]turn{{callID: callID, tool: tool, text: output}})...)
	return callID
}

// read gives a file's text the first time, and afterwards only points at that.
func (r *referring) read(path string) {
	arguments := `{"file_path":"` + path + `"}`
	if text, ok := r.files[path]; ok {
		r.pointers[r.use("read_file", arguments, "[File "+filepath.Base(path)+" unchanged since last read in this session.]")] = text
		return
	}
	r.files[path] = path + r.prose([]int{300, 9000}[len(r.files)%2])
	r.use("read_file", arguments, r.files[path])
}

func (r *referring) attach(kind int) {
	r.exchange(fake.Reply{Text: "What next?"})
	mark := r.newTurn(request, 1).mark
	r.media[mark] = base64.StdEncoding.EncodeToString([]byte([]string{"\x89PNG\r\n\x1a\n", "%PDF-1.4 <</Type /Page>> "}[kind] + mark))
	r.messages = append(r.messages, fmt.Sprintf(attachments[r.format.api][kind], mark+" is what I want.", r.media[mark]))
}

// look checks a request, and plays the model's next move.
func (r *referring) look(req *fake.Request) fake.Reply {
	r.checkPointers(req)
	folded := regexp.MustCompile(`This is context window \d+`).FindString
	for mark, data := range r.media {
		if !bytes.Contains(req.Body, []byte(data)) && !strings.Contains(req.Text(), `from the user, with "`+mark) {
			r.t.Errorf("the attachment of %s is neither in view nor listed", mark)
		}
	}
	for _, id := range r.running {
		if !strings.Contains(req.Text(), id) {
			r.t.Errorf("the running agent %s is not in view", id)
		} else if !strings.Contains(req.Text(), "agentId: "+id) {
			r.foldedJobs++
		}
	}
	if last := r.last; last != nil && folded(last.Text()) == folded(req.Text()) &&
		!reflect.DeepEqual(last.Messages, req.Messages[:min(len(last.Messages), len(req.Messages))]) {
		r.t.Error("a view does not extend the last, and has no new fold")
	}
	r.last = req
	move := r.script[0]
	r.script = r.script[1:]
	answer := move(req)
	answer.Thinking = fmt.Sprintf("Thought %d.", len(r.provider.Log()))
	return answer
}

func (r *referring) checkPointers(req *fake.Request) {
	var results []fake.Result
	for _, m := range req.Messages {
		results = append(results, m.Results...)
	}
	for _, shown := range results {
		want, points := r.pointers[shown.ID]
		holds := func(other fake.Result) bool {
			return r.pointers[other.ID] == "" && strings.Contains(other.Text, want[:100])
		}
		if !points || slices.ContainsFunc(results, holds) {
			continue
		}
		r.mended++
		refs := refsIn(shown.Text)
		if len(refs) == 0 {
			r.t.Errorf("%q points at text that is not in view", shown.Text)
			continue
		}
		if r.events[refs[0]].Text == want {
			continue
		}
		s, err := r.store.Session(context.Background(), session, r.format.api, unelide.Options{})
		if err != nil {
			r.t.Error(err)
			continue
		}
		r.events[refs[0]], err = s.Read(context.Background(), refs[0])
		if got := r.events[refs[0]].Text; got != want {
			r.t.Errorf("%s reads as %.60q and %v, want %.60q", refs[0], got, err, want)
		}
	}
}
