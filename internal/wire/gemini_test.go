package wire_test

import (
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func geminiContent(role string, parts ...string) string {
	return `{"role":"` + role + `","parts":[` + strings.Join(parts, ",") + `]}`
}

// geminiHistory gives a request for a model, and a view of all its contents.
func geminiHistory(model string, contents ...string) (r *wire.Request, view transcript.View) {
	r = must(wire.SplitAt(must(wire.Lookup("gemini")), "/v1beta/models/"+model+":generateContent", []byte(`{"contents":[`+strings.Join(contents, ",")+`]}`)))
	var tracker clients.Tracker
	var parent transcript.ID
	for i, message := range r.Messages {
		e := must(wire.Decode("gemini", message))
		e.Seal("s", parent)
		tracker.Annotate(e)
		view, parent = append(view, transcript.Item{Entry: e, Position: i}), e.ID
	}
	return r, view
}

const (
	geminiAsk    = `{"role":"user","parts":[{"text":"go"}]}`
	geminiCall   = `{"functionCall":{"name":"f","args":{}}}`
	geminiResult = `{"functionResponse":{"name":"f","response":{"output":"done"}}}`
	geminiRecall = `{"functionCall":{"name":"history_search","args":{}},"thoughtSignature":"c2ln"}`
)

func TestGeminiRequestsAreReadOnEveryRoute(t *testing.T) {
	const body = `{"system_instruction":{"parts":[{"text":"Be brief."}]},"contents":[{"parts":[{"text":"go"}]}],` +
		`"tools":[{"function_declarations":[{"name":"f"}]},{"googleSearch":{}}],"generationConfig":{"responseMimeType":"application/json"},` +
		`"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f"]}}}`
	for path, body := range map[string]string{
		"/v1beta/models/m:streamGenerateContent":                                     body,
		"/v1beta1/projects/p/locations/l/publishers/google/models/m:generateContent": body,
		"/v1internal:streamGenerateContent":                                          `{"model":"m","project":"p","request":` + body + `}`,
		"/v1beta/models/m:countTokens":                                               `{"generateContentRequest":` + body + `}`,
	} {
		route, _ := wire.RouteOf(path)
		r := must(wire.SplitAt(route.Format, path, []byte(body)))
		if r.Model != "m" || r.Prompt != "Be brief." || r.Stream() != strings.Contains(path, "stream") || !r.WantsJSON() ||
			!r.ToolChoice().Required || r.ToolChoice().Allows("g") || must(wire.Decode(r.API, r.Messages[0])).Role != transcript.User {
			t.Errorf("%s: got model %q, prompt %q, stream %t and choice %+v", path, r.Model, r.Prompt, r.Stream(), r.ToolChoice())
		}
		want := strings.Replace(body, `{"name":"f"}`, `{"name":"f"},{"name":"g","description":"G","parametersJsonSchema":{}}`, 1)
		if got := r.With(r.Messages, wire.Tool{Name: "g", Description: "G", Schema: []byte("{}")}).Bytes(); string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
		asked, question := r.Question("other", "Sum up.", 10)
		if q := must(wire.SplitAt(route.Format, asked, question)); q.Model != "other" || len(q.Messages) != 1 || q.Object.Has("project") != r.Object.Has("project") {
			t.Errorf("%s: got the question %s at %s", path, question, asked)
		}
	}
	base := must(url.Parse("https://generativelanguage.googleapis.com"))
	if got := wire.Guess(base, "m").Endpoint(base.Path, "m"); got != "/v1beta/models/m:generateContent" {
		t.Errorf("got the endpoint %q", got)
	}
}

func TestGeminiResultsFindTheirCallsWhicheverLacksAnID(t *testing.T) {
	withID := func(part, id string) string { return strings.Replace(part, `{"name"`, `{"id":"`+id+`","name"`, 1) }
	for name, parts := range map[string][4]string{
		"neither": {geminiCall, geminiCall, geminiResult, geminiResult},
		"calls":   {withID(geminiCall, "b"), withID(geminiCall, "a"), geminiResult, geminiResult},
		"results": {geminiCall, geminiCall, withID(geminiResult, "b"), withID(geminiResult, "a")},
	} {
		_, view := geminiHistory("gemini-3", geminiAsk, geminiContent("model", parts[:2]...), geminiContent("user", parts[2:]...))
		for i, result := range view[2].Entry.Events {
			if result.Call != view[1].Entry.Events[i].ID {
				t.Errorf("ids on %s: result %d does not answer call %d", name, i, i)
			}
		}
		for _, api := range []transcript.API{"gemini", "anthropic", "chat"} {
			body := must(wire.Convert(api, view, wire.Options{}))
			if err := fakeprovider.Check(string(api), body); err != nil || strings.Count(string(body), "done") != 2 {
				t.Errorf("ids on %s, as %s: got %v for %s", name, api, err, body)
			}
		}
	}
}

func TestAGeminiFoldAlternatesAndSignsTheLoopThatItWidens(t *testing.T) {
	signed := strings.Replace(geminiRecall, "history_search", "f", 1)
	r, view := geminiHistory("gemini-3", geminiAsk, geminiContent("model", geminiCall), geminiContent("user", geminiResult),
		geminiContent("model", `{"text":"ok"}`), geminiAsk, geminiContent("model", signed), geminiContent("user", geminiResult))
	body := must(r.Splice(transcript.View{view[0], view[1], view[2], {Record: &transcript.Record{Text: "fold"}}, view[5], view[6]}))
	if err := fakeprovider.Check("gemini", body); err != nil || gjson.GetBytes(body, "contents.#.role").Raw != `["user","model","user","model","user"]` {
		t.Errorf("got %v for %s", err, body)
	}
}

func TestRecalledPicturesGoWhereEachGeminiTakesThem(t *testing.T) {
	for model, place := range map[string]string{"gemini-3-pro": "0.functionResponse.parts.0", "gemini-2.5-pro": "1"} {
		r, _ := geminiHistory(model, geminiAsk)
		answer := r.Answer(wire.Result{CallID: "f", Tool: "f", Text: "here", Media: []transcript.Media{{Type: "image/png", Data: []byte("png")}}})
		r, view := geminiHistory(model, geminiAsk, geminiContent("model", geminiCall), string(answer[0]))
		view[0].Swaps = []transcript.Swap{{Text: "changed"}}
		body := must(r.Splice(view))
		if gjson.GetBytes(body, "contents.2.parts."+place+".inlineData.data").Str != "cG5n" || len(wire.MediaOf(view[2].Entry, 0)) != 1 {
			t.Errorf("%s: got %s, want the picture at %s", model, body, place)
		}
	}
}

func TestGeminiRoundsJoinAsOneReply(t *testing.T) {
	const usage = `"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":7,"totalTokenCount":107}`
	for _, envelope := range []string{"BODY", `{"response":BODY}`} {
		round := func(parts ...string) string {
			return strings.Replace(envelope, "BODY", `{"candidates":[{"content":`+geminiContent("model", parts...)+`,"finishReason":"STOP"}],`+usage+`}`, 1)
		}
		rounds := []string{round(`{"text":"early"}`, geminiRecall), round(geminiRecall, geminiCall)}
		for _, lastOnly := range []bool{false, true} {
			for _, streamed := range []bool{false, true} {
				relay := wire.NewRelay(must(wire.Lookup("gemini")), func(tool string) bool { return tool == "history_search" })
				if lastOnly {
					relay.ShowLastRoundOnly()
				}
				got := relayGemini(t, relay, rounds, streamed)
				if strings.Contains(got, "history_search") || strings.Contains(got, "early") == lastOnly || strings.Count(got, "STOP") != 1 ||
					!strings.Contains(got, `"args":{}},"thoughtSignature":"c2tp`) || strings.Contains(got, `"response"`) != (envelope != "BODY") ||
					!strings.Contains(got, `{"promptTokenCount":100,"candidatesTokenCount":14,"totalTokenCount":114}`) {
					t.Errorf("last only %t, streamed %t: got %s", lastOnly, streamed, got)
				}
			}
		}
	}
}

func relayGemini(t *testing.T, relay *wire.Relay, rounds []string, streamed bool) (shown string) {
	if !streamed {
		for _, round := range rounds {
			must(relay.Add([]byte(round)))
		}
		return string(relay.Body(""))
	}
	for _, round := range rounds {
		relay.Begin(strings.NewReader("data: " + round + "\r\n\r\n"))
		out, err := relay.Next()
		for ; err == nil; out, err = relay.Next() {
			shown += string(out)
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
	return shown + string(relay.End(""))
}
