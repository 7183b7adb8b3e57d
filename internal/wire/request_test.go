package wire_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func split(api transcript.API, body string) *wire.Request { return must(wire.Split(api, []byte(body))) }

func TestWithGivesTheClientsBodyOnlyIfNothingDiffers(t *testing.T) {
	for _, api := range apis {
		r := fixture(api)
		view, longer := viewOf(api, r.Messages), r.With(append(slices.Clone(r.Messages), r.Say("more")))
		if got := must(longer.Splice(view)); &got[0] != &r.Body[0] {
			t.Errorf("%s: got %s, want the client's body", api, got)
		}
		if got := must(wire.Split(api, must(longer.Splice(viewOf(api, longer.Messages))))); len(got.Messages) != len(view)+1 {
			t.Errorf("%s: got %d messages, want %d", api, len(got.Messages), len(view)+1)
		}
		tooled := r.With(r.Messages, wire.Tool{Name: "added", Schema: []byte("{}")}).With(r.Messages)
		for _, body := range [][]byte{tooled.Bytes(), tooled.Frame(), must(tooled.Splice(view))} {
			if got, want := must(wire.Split(api, body)).ToolNames(), append(r.ToolNames(), "added"); !slices.Contains(got, "added") || len(got) != len(want) {
				t.Errorf("%s: got tools %v, want %v", api, got, want)
			}
		}
	}
}

func TestSpliceJoinsResultsOnlyInAChangedList(t *testing.T) {
	const a, b = `{"type":"tool_result","tool_use_id":"a"}`, `{"type":"tool_result","tool_use_id":"b"},{"type":"text","text":"on"}`
	r := split("anthropic", `{"messages":[{"role":"user","content":[`+a+`]},{"role":"user","content":[`+b+`]}]}`)
	view := viewOf(r.API, r.Messages)
	if got := must(r.Splice(view)); string(got) != string(r.Body) {
		t.Errorf("got %s, want %s", got, r.Body)
	}
	mixed := must(wire.Split(r.API, r.With(r.Messages[1:]).Bytes())).With(r.Messages)
	if got, want := string(must(mixed.Splice(view))), `{"messages":[{"role":"user","content":[`+a+`,`+b+`]}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFoldTakesTheCacheMarkThatWouldBeLost(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
	message := func(extra string) string {
		return `{"role":"user","content":[{"type":"text","text":"fold"` + extra + `}]}`
	}
	const plain = `{"role":"user","content":"fold"}`
	for _, c := range []struct{ folded, kept, want string }{
		{mark, "", message(mark)}, {mark, mark, plain}, {"", "", plain}, {mark, `,"x":{"cache_control":1}`, message(mark)},
	} {
		r := split("anthropic", `{"messages":[`+message(c.folded)+`,`+message(c.kept)+`]}`)
		view := viewOf(r.API, r.Messages)
		view[0] = transcript.Item{Record: &transcript.Record{Kind: transcript.FoldRecord, Text: "fold"}}
		if got, want := string(must(r.Splice(view))), `{"messages":[`+c.want+`,`+message(c.kept)+`]}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRequestSettings(t *testing.T) {
	type settings struct {
		stream, held, takesTools bool
		tools                    string
	}
	for members, want := range map[string]settings{
		`"input":"a","stream":true,"previous_response_id":null,"background":false,"tools":[]`: {stream: true},
		`"input":[],"conversation":"c"`:                {held: true},
		`"input":[],"background":true`:                 {held: true},
		`"input":[{"id":"a","type":"item_reference"}]`: {held: true},
		`"input":[{"role":"user","content":"my_reference and my_tools"},{"id":"a","role":"user"}]`: {},
		`"input":[{ "tools": [{"name":"a"}], "type": "additional_tools" }]`:                        {takesTools: true, tools: "a"},
		`"input":[{"id":"a"}]`: {held: true},
		`"input":[{"type":"additional_tools","tools":[{"name":"a"}]}]`:                             {takesTools: true, tools: "a"},
		`"input":[],"tools":[{"type":"namespace","name":"n","tools":[{"name":"a"}]},{"name":"b"}]`: {takesTools: true, tools: "a b"},
		`"input":[],"n":2,"tools":[{"function":{"name":"a"}}]`:                                     {tools: "a"},
		`"input":[],"tools":[{}` + strings.Repeat(",{}", 119) + `]`:                                {takesTools: true},
		`"input":[],"tools":[{}` + strings.Repeat(",{}", 120) + `]`:                                {},
	} {
		r := split("responses", "{"+members+"}")
		if got := (settings{r.Stream(), r.HeldByProvider(), r.TakesTools(), strings.Join(r.ToolNames(), " ")}); got != want {
			t.Errorf("%s: got %+v, want %+v", members, got, want)
		}
	}
}

func TestDecodeMarksTheProvidersCompaction(t *testing.T) {
	for _, c := range []struct {
		api     transcript.API
		message string
		want    bool
	}{
		{"anthropic", `{"role":"assistant","content":[{"type":"compaction","content":"a"},{"type":"text","text":"b"}]}`, true},
		{"anthropic", `{"role":"assistant","content":[{"type":"compaction","content":null}]}`, false},
		{"responses", `{"type":"compaction","encrypted_content":"a"}`, true},
		{"responses", `{"type":"compaction_trigger"}`, false},
	} {
		if got := must(wire.Decode(c.api, []byte(c.message))).Compacts; got != c.want {
			t.Errorf("%s: got %t, want %t", c.message, got, c.want)
		}
	}
}

func TestAlternateMergesUserNeighbours(t *testing.T) {
	const a, reply, image = `{"role":"user","content":"a"}`, `{"role":"assistant","content":"b"}`, `{"type":"image_url"}`
	for messages, want := range map[string]string{
		a + ", " + reply:                                 a + ", " + reply,
		a + "," + a + "," + reply + "," + a:              `{"role":"user","content":"a\n\na"},` + reply + "," + a,
		a + `,{"role":"user","content":[` + image + `]}`: `{"role":"user","content":[{"type":"text","text":"a"},` + image + `]}`,
	} {
		if got := string(split("chat", `{"messages":[]}`).Alternate([]byte(`{"messages":[` + messages + `]}`))); got != `{"messages":[`+want+`]}` {
			t.Errorf("got %s, want the messages %s", got, want)
		}
	}
}

func TestASpliceIsTheSameWhateverWasWrittenBefore(t *testing.T) {
	fold := func(text string) transcript.Item {
		return transcript.Item{Record: &transcript.Record{Kind: transcript.FoldRecord, Text: text}}
	}
	reworded := func(view transcript.View) transcript.View {
		for _, item := range view {
			for i := range item.Swaps {
				item.Swaps[i].Text = "[other words]"
			}
		}
		return view
	}
	thinking := func(view transcript.View) transcript.View {
		for i := range view {
			view[i].DropThinking = false
		}
		return view
	}
	for _, api := range apis {
		var written wire.Written
		whole := viewOf(api, fixture(api).Messages)
		for i, view := range []transcript.View{
			append(edited(whole, transcript.Result), fold("one")),
			append(edited(whole, transcript.Result), fold("one")),
			append(reworded(edited(whole, transcript.Result)), fold("two")),
			edited(whole, transcript.Call),
			thinking(edited(whole, transcript.Call)),
		} {
			r := fixture(api)
			want := must(r.Splice(view))
			r.Written = &written
			if got := must(r.Splice(view)); !bytes.Equal(got, want) {
				t.Errorf("%s, view %d: got %s, want %s", api, i, got, want)
			}
			clear(r.Body) // as when the proxy uses its buffer again
		}
	}
}
