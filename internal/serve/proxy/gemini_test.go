package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// askGemini sends the history and adds the reply to it.
func (a *agent) askGemini(path string) {
	a.t.Helper()
	got := a.send(path, `{"tools":[{"functionDeclarations":[{"name":"shell"}]}],"contents":[`+strings.Join(a.messages, ",")+`]}`)
	if got.status != http.StatusOK || strings.HasPrefix(got.raw, "data: ") != a.streamed {
		a.t.Fatalf("got %d and %s, want a reply with streamed=%t", got.status, got.raw, a.streamed)
	}
	var parts []string
	for event := range strings.SplitSeq(got.raw, "data: ") {
		for _, part := range gjson.Get(event, "candidates.0.content.parts").Array() {
			parts = append(parts, part.Raw)
		}
	}
	a.messages = append(a.messages, `{"role":"model","parts":[`+strings.Join(parts, ",")+`]}`)
}

func TestGeminiOnVertexFoldsAndRecalls(t *testing.T) {
	// With an API key the path names no project.
	for name, owner := range map[string]string{"login": "/v1beta1/projects/p/locations/us-east5", "key": "/v1beta1"} {
		for _, method := range []string{":generateContent", ":streamGenerateContent?alt=sse"} {
			t.Run(name+method, func(t *testing.T) {
				path := owner + "/publishers/google/models/gemini-3-pro" + method
				route, _, streamed := strings.Cut(path, "?")
				r := newRig(t, "gemini", streamed)
				a := r.agent("s")
				a.messages = []string{`{"role":"user","parts":[{"text":"Mend the build."}]}`}
				filler := strings.Repeat("and so the long work went on as it had done before\n", 20)
				work := func(n int) {
					a.askGemini(path)
					a.messages = append(a.messages, fmt.Sprintf(
						`{"role":"user","parts":[{"functionResponse":{"name":"shell","response":{"output":%s}}}]}`, quoted(filler+a.fact(n)+"\n"+filler)))
				}
				for n := range enoughToFold {
					work(n)
				}
				r.wantIn("the view", r.last().Request.Text(), foldMarker)
				r.wantNotIn("the view", r.last().Request.Text(), a.fact(1))

				r.will(calls("", searchCall("alphaab")))
				work(enoughToFold)
				r.wantIn("the search's result", newestResult(r.last().Request).Text, a.fact(1))
				r.wantNotIn("the client's history", strings.Join(a.messages, ""), "history_search")

				r.restart()
				work(enoughToFold + 1)
				last := r.last().Request
				r.wantIn("the next view", last.Text(), a.fact(1))
				if last.Path != route {
					t.Errorf("got a request at %s, want it at %s", last.Path, route)
				}
				r.wantClean()
			})
		}
	}
}

func TestAnErrorInAGeminiStreamReachesTheClient(t *testing.T) {
	const (
		path = "/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse"
		body = `{"tools":[{"functionDeclarations":[{"name":"shell"}]}],"contents":[{"role":"user","parts":[{"text":"Go."}]}]}`
	)
	failure := gives(fake.Reply{Text: "Half a reply", StreamError: "The model is overloaded."})
	for name, script := range map[string][]move{"at once": {failure}, "after a recall": {calls("", searchCall("walrus")), failure}} {
		r := newRig(t, "gemini", true)
		r.will(script...)
		stream := strings.TrimSpace(r.agent("s").send(path, body).raw)
		last := stream[strings.LastIndex(stream, "\n")+1:]
		if want := `{"error":{"code":500,"message":"The model is overloaded.","status":"INTERNAL"}}`; last != want {
			t.Errorf("%s: got %s, want it to end with the provider's error", name, stream)
		}
	}
}
