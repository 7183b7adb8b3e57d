package wire_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
	"github.com/unelide/unelide/internal/wire/bedrock"
)

const (
	cachePoint      = `{"cachePoint":{"type":"default","ttl":"1h"}}`
	converseHistory = `{"system":[{"text":"Be brief."}],"toolConfig":{"tools":[{"toolSpec":{"name":"look","inputSchema":{"json":{}}}}],"toolChoice":{"any":{}}},"messages":[
		{"role":"user","content":[{"text":"Look."},{"image":{"format":"png","source":{"bytes":"iVBORw0KGgo="}}}]},
		{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"look","input":{}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"a","status":"error","content":[{"json":{"n":1}}]}},` + cachePoint + `]},
		{"role":"assistant","content":[{"text":"One."}]},
		{"role":"user","content":[{"text":"Again."}]}]}`
)

func TestConverseIsReadAndFolded(t *testing.T) {
	if api, _ := wire.DetectBody([]byte(converseHistory)); api != "converse" {
		t.Errorf("detected %q", api)
	}
	r := split("converse", converseHistory)
	if r.Prompt != "Be brief." || !r.ToolChoice().Required || r.CacheLifetime() != time.Hour || !r.TakesTools() || r.WantsJSON() {
		t.Errorf("got the prompt %q, %+v and a cache of %s", r.Prompt, r.ToolChoice(), r.CacheLifetime())
	}
	view := viewOf("converse", r.Messages)
	if events := view[2].Entry.Events; len(events) != 1 || events[0].Text != `{"n":1}` || events[0].Outcome.Status != transcript.Failed {
		t.Errorf("the result became %+v", events)
	}
	if wire.Digest(r.Messages[2]) != wire.Digest(wire.WithoutMarks(r.Messages[2])) || bytes.Contains(wire.WithoutMarks(r.Messages[2]), []byte("cachePoint")) {
		t.Error("a cache mark is part of its message")
	}
	fold := transcript.Item{Record: &transcript.Record{Kind: transcript.FoldRecord, Text: "[folded]"}}
	got := split("converse", string(must(r.Splice(transcript.View{view[0], fold, view[4]})))).Messages
	if len(got) != 1 || !bytes.HasSuffix(got[0], []byte(`{"text":"[folded]"},`+cachePoint+`,{"text":"Again."}]}`)) {
		t.Errorf("got %s, want one message with the mark after the fold", got)
	}
}

// A host of the library may add its tools afterwards, and a managed prompt has its own.
func TestAClientsCallsStayCallsInAConverseRequestWithoutTools(t *testing.T) {
	r := split("converse", strings.Replace(converseHistory, "toolConfig", "unread", 1))
	view := viewOf("converse", r.Messages)
	if got := must(r.Splice(view[:3])); !bytes.Contains(got, []byte(`"toolUse"`)) || !bytes.Contains(got, []byte(`"toolResult"`)) {
		t.Errorf("got %s, want the call and its result as they came", got)
	}
}

func TestConverseConverts(t *testing.T) {
	own := split("converse", converseHistory)
	if got := must(wire.Convert("converse", viewOf("converse", own.Messages), wire.Options{From: own})); string(got) != converseHistory {
		t.Errorf("a sound request became %s", got)
	}
	if got := must(wire.Lookup("converse")).Endpoint("/gw", "m"); got != "/gw/model/m/converse" {
		t.Errorf("a converted request would go to %s", got)
	}
	for _, api := range apis {
		other := split(api, string(must(os.ReadFile("testdata/"+string(api)+".json"))))
		for to, from := range map[transcript.API]*wire.Request{"converse": other, api: own} {
			body := must(wire.Convert(to, viewOf(from.API, from.Messages), wire.Options{From: from}))
			if err := fakeprovider.Check(string(to), body); err != nil {
				t.Errorf("%s to %s: %v\n%s", from.API, to, err, body)
			}
		}
	}
}

func TestACloudsQuestionNamesItsModelInThePath(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":[{"text":"hi"}]}]}`
	for _, path := range []string{"/model/old/invoke", "/model/old/converse-stream", "/v1/publishers/anthropic/models/old:rawPredict"} {
		route, _ := wire.RouteOf(path)
		r := must(wire.SplitAt(route.Format, path, []byte(`{"anthropic_version":"v",`+hi)))
		asked, body := r.Question("new", "Why?", 10)
		w := httptest.NewRecorder()
		fakeprovider.New(fakeprovider.Config{}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, asked, bytes.NewReader(body)))
		if r.Model != "old" || asked != strings.Replace(path, "old", "new", 1) || w.Code != http.StatusOK {
			t.Errorf("%s: the model is %q, and %s %s got %s", path, r.Model, asked, body, w.Body)
		}
		if _, err := wire.SplitAt(route.Format, path, []byte(`{`+hi)); errors.Is(err, wire.ErrOtherFormat) != (r.API == "anthropic") {
			t.Errorf("%s: another vendor's body gave %v", path, err)
		}
	}
}

func TestConverseStreamsGiveBlocksThatARequestTakes(t *testing.T) {
	stream := bedrock.Events.Append(nil, "messageStart", []byte(`{"role":"assistant"}`))
	for _, delta := range []string{
		`0,"delta":{"reasoningContent":{"redactedContent":"AA=="}}`, `1,"delta":{"text":"So"}`, `1,"delta":{"citation":{"title":"t"}}`,
	} {
		stream = bedrock.Events.Append(stream, "contentBlockDelta", []byte(`{"contentBlockIndex":`+delta+`}`))
	}
	stream = bedrock.Events.Append(stream, "messageStop", []byte(`{"stopReason":"max_tokens"}`))
	stream = bedrock.Events.Append(stream, "metadata", []byte(`{"usage":{"inputTokens":1,"cacheReadInputTokens":20,"outputTokens":3}}`))
	relay := wire.NewRelay(must(wire.Lookup("converse")), nil)
	relay.Begin(bytes.NewReader(stream))
	var sent []byte
	out, err := relay.Next()
	for ; err == nil; out, err = relay.Next() {
		sent = append(sent, out...)
	}
	const want = `{"role":"assistant","content":[{"reasoningContent":{"redactedContent":"AA=="}},{"citationsContent":{"citations":[{"title":"t"}],"content":[{"text":"So"}]}}]}`
	if round := relay.Round(); !errors.Is(err, io.EOF) || string(round.Messages[0]) != want || !round.Truncated || round.Usage.Input != 21 {
		t.Errorf("got %v and %s with %+v", err, round.Messages, round.Usage)
	}
	if !bytes.Equal(append(sent, relay.End("")...), stream) {
		t.Error("a stream with nothing hidden was changed")
	}
}

func TestACachePointMovesToTheLastHiddenTurn(t *testing.T) {
	const reply = `{"role":"assistant","content":[{"text":"One."}`
	turns := [][]byte{[]byte(`{"role":"assistant","content":[{"text":"I will look."}]}`), []byte(reply + `]}`)}
	wire.CarryMark([]byte(reply+`,`+cachePoint+`]}`), turns)
	if got := string(bytes.Join(turns, nil)); strings.Count(got, cachePoint) != 1 || !strings.HasSuffix(got, reply+`,`+cachePoint+`]}`) {
		t.Errorf("got %s, want one mark, at the end", got)
	}
}
