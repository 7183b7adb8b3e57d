package proxy_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func dialect(name string) option { return func(_ *proxy.Config, f *fake.Config) { f.Dialect = name } }

func (a *agent) recallsCleanly() {
	a.t.Helper()
	a.will(calls("I will look.", searchCall("walrus")))
	a.work(2)
	a.wantIn("the view", a.last().Request.Text(), "history_search")
	a.wantClean()
}

func TestWhatOnlyAStreamHoldsIsNotSentBack(t *testing.T) {
	a := newRig(t, "anthropic", true).agent("s")
	a.header.Set("Anthropic-Beta", "thinking-token-count-2026-05-13")
	a.recallsCleanly()
	newRig(t, "chat", true, dialect("groq")).agent("s").recallsCleanly()
}

func TestEachBodyHasItsOwnIdempotencyKey(t *testing.T) {
	r := newRig(t, "chat", false)
	a := r.agent("s")
	a.header.Set("Idempotency-Key", "once")
	r.will(calls("", searchCall("walrus")))
	log := r.during(func() { a.try(); a.try() })
	r.wantClean()
	if first, again := log[0].Request.Header.Get("Idempotency-Key"), log[2].Request.Header.Get("Idempotency-Key"); first == "" || first != again {
		t.Errorf("got the keys %q and %q, want one key for the client's retry", first, again)
	}
}

func TestAThreadPassesThrough(t *testing.T) {
	r := newRig(t, "anthropic", false)
	a := r.agent("s")
	a.extra = `"thread":{"type":"create"},`
	if a.try(); string(r.last().Request.Body) != a.body() {
		t.Errorf("got %s, want the client's body", r.last().Request.Body)
	}
}

func TestAChainGetsOurResultsBesideTheClients(t *testing.T) {
	for _, session := range []string{"s", ""} {
		r := newRig(t, "responses", false)
		a := r.agent(session)
		r.will(calls("", searchCall("walrus"), shellCall))
		got := a.send(a.path(), strings.Replace(a.body(), `"store":false,`, "", 1))
		if session != "" {
			r.restart()
		}
		a.messages, a.open, a.extra = nil, got.ids, `"previous_response_id":`+gjson.Get(got.raw, "id").Raw+","
		a.answer("made")
		a.ask()
		r.wantClean()
	}
}

func TestToolsInADirectiveAreJoinedByOurs(t *testing.T) {
	r := newRig(t, "responses", true)
	a := r.agent("s")
	a.tools = nil
	a.messages = slices.Insert(a.messages, 0, `{"type":"additional_tools","role":"developer","tools":[{"type":"custom","name":"exec"}]}`)
	a.work(enoughToFold)
	if sent := r.last().Request; len(sent.Tools) != 3 || gjson.GetBytes(sent.Body, "tools").Exists() {
		t.Errorf("got the tools %v, want three, all in the directive", sent.Tools)
	}
	r.wantIn("the marker", r.last().Request.Text(), "history_read")
	r.wantIn("the result", a.recalled(searchCall(a.fact(1))).Text, a.fact(1))
	r.wantClean()
}

func TestADeferredToolCountsOnceItIsLoaded(t *testing.T) {
	r := newRig(t, "anthropic", false)
	a := r.agent("s")
	a.tools = nil
	a.extra = `"tools":[{"name":"shell","input_schema":{}},{"name":"rare","defer_loading":true,"input_schema":{},"description":` +
		quoted(strings.Repeat("It does a rare thing. ", 500)) + `}],`
	a.work(7).ask()
	r.wantNotIn("the view", r.last().Request.Text(), foldMarker)
	a.messages = append(a.messages, fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":[{"type":"tool_reference","tool_name":"rare"}]}]}`, a.open[0]))
	a.ask()
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
}

func TestUsageSummedOverServerToolsIsNotThePromptsSize(t *testing.T) {
	for _, streamed := range []bool{false, true} {
		r := newRig(t, "anthropic", streamed)
		a := r.agent("s").work(5)
		r.will(gives(fake.Reply{Calls: []fake.Call{shellCall}, ServerRuns: 4}))
		a.work(2)
		r.wantNotIn("the view", r.last().Request.Text(), foldMarker)
	}
}

func TestUnderASchemaTheClientGetsOneValue(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.extra = r.pick(`"output_config":{"format":{"type":"json_schema"}},`, `"response_format":{"type":"json_schema"},`, `"text":{"format":{"type":"json_schema"}},`)
		r.will(calls(`{"sure":false}`, searchCall("walrus")), says(`{"sure":true}`))
		if got := a.ask(); got.text != `{"sure":true}` || strings.Contains(got.raw, "sure\\\":false") {
			t.Errorf("got %q in %s, want the last round's value alone", got.text, got.raw)
		}
		a.say("Go on.").ask()
		r.wantIn("the next view", r.last().Request.Text(), "history_search")
		r.wantClean()
	})
}

func TestARequiredCallIsTheClients(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.extra = r.pick(`"tool_choice":{"type":"any"},`, `"tool_choice":"required",`, `"tool_choice":"required",`)
		r.will(slices.Repeat([]move{func(req *fake.Request) fake.Reply {
			return fake.Reply{Calls: []fake.Call{{Name: req.Tools[len(req.Tools)-1].Name}}}
		}}, 20)...)
		if got := a.ask().tools; !slices.Equal(got, []string{"shell"}) {
			t.Errorf("got calls to %v, want one to the shell", got)
		}
	})
}

func TestTheMarkerPromisesOnlyWhatMayBeCalled(t *testing.T) {
	for _, c := range []struct {
		api, choice string
		recalls     bool
	}{
		{"anthropic", `{"type":"none"}`, false},
		{"anthropic", `{"type":"tool","name":"shell"}`, false},
		{"chat", `{"type":"function","function":{"name":"shell"}}`, false},
		{"responses", `"none"`, false},
		{"chat", `{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"type":"function","function":{"name":"shell"}}]}}`, true},
		{"responses", `{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"shell"}]}`, true},
	} {
		r := newRig(t, c.api, false)
		a := r.agent("s")
		a.extra = `"tool_choice":` + c.choice + ","
		a.work(enoughToFold)
		sent := r.last().Request
		r.wantIn("the view", sent.Text(), foldMarker)
		promised, allowed := strings.Contains(sent.Text(), "history_read"), strings.Contains(gjson.GetBytes(sent.Body, "tool_choice").Raw, "history_read")
		if promised != c.recalls || allowed != c.recalls {
			t.Errorf("%s: recall is promised: %t, and allowed: %t, want %t", c.choice, promised, allowed, c.recalls)
		}
	}
}

func TestARefusalAfterOurCallReachesTheClient(t *testing.T) {
	for api, stop := range map[string]string{"anthropic": "refusal", "chat": "content_filter"} {
		for _, streamed := range []bool{false, true} {
			r := newRig(t, api, streamed)
			r.will(gives(fake.Reply{Text: "I will look.", Calls: []fake.Call{searchCall("walrus")}, Stop: stop}))
			if got := r.agent("s").ask(); got.stop != stop || len(got.tools) > 0 {
				t.Errorf("%s: got the stop %q and calls to %v, want %q and none", api, got.stop, got.tools, stop)
			}
		}
	}
}

func TestAPausedReplyKeepsItsHiddenTurns(t *testing.T) {
	paused := gives(fake.Reply{Text: "So far.", Stop: "pause_turn"})
	recalls, ends := gives(fake.Reply{Calls: []fake.Call{searchCall("walrus")}}), gives(fake.Reply{Text: "Done."})
	for _, script := range [][]move{{recalls, paused, ends}, {paused, recalls, ends}} {
		r := newRig(t, "anthropic", false)
		a := r.agent("s")
		ask := func() reply { // an older model, since the pause here has no open server tool
			return a.send(a.path(), strings.Replace(a.body(), "opus-5-6", "opus-4-5", 1)).reply
		}
		r.will(script...)
		first := ask().echo[0]
		a.messages = append(a.messages, first)
		rest := gjson.Get(ask().echo[0], "content").Raw
		a.messages[1] = strings.TrimSuffix(first, "]}") + "," + rest[1:] + "}"
		r.restart()
		a.say("Go on.")
		ask()
		r.wantIn("the view", r.last().Request.Text(), "history_search", "So far.", "Done.", "Go on.")
		r.wantClean()
	}
}

func TestACacheMarkOnAReplyWithHiddenTurnsIsKept(t *testing.T) {
	r := newRig(t, "anthropic", false)
	a := r.agent("s")
	r.will(calls("", searchCall("walrus")), says("Done."))
	a.ask()
	a.messages[1] = strings.TrimSuffix(a.messages[1], "}]}") + `,"cache_control":{"type":"ephemeral","ttl":"1h"}}]}`
	a.say("Go on.").ask()
	if body := r.last().Request.Body; !gjson.GetBytes(body, "messages.3.content.1.cache_control").Exists() {
		t.Errorf("got %s, want the mark on the last hidden turn", body)
	}
	r.wantClean()
}

func TestMistralGetsAReplyBetweenAResultAndAFold(t *testing.T) {
	r := newRig(t, "chat", false, dialect("mistral"), func(c *proxy.Config, _ *fake.Config) { c.Settings.KeepFirst = 2 })
	r.agent("s").work(2 * enoughToFold)
	if got := r.provider.Rejections(); len(got) != 1 || r.transport.Stats().Fallbacks > 0 {
		t.Errorf("got rejections %v and %s, want one, and no fallback", got, r.transport.Stats())
	}
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
}

func TestAStreamsUsageIsReadThoughTheClientDoesNotAsk(t *testing.T) {
	for _, name := range []string{"", "kimi", "deepseek", "old"} {
		r := newRig(t, "chat", true, dialect(name))
		a := r.agent("s")
		a.system = strings.Repeat("Always be careful with the work. ", 200)
		for range 3 {
			got := a.send(a.path(), strings.Replace(a.body(), `"stream_options":{"include_usage":true},`, "", 1))
			r.wantIn("the reply", got.raw, "[DONE]")
			r.wantNotIn("the reply", got.raw, `"choices":[]`)
		}
		r.engine.Flush()
		rows := orFail(r.engine.Store().Requests(t.Context(), "", "s"))(t)
		got, want, refused := rows[len(rows)-1].Usage, r.last().Usage, len(r.provider.Rejections())
		if name == "old" && refused != 1 {
			t.Errorf("got %d rejections, want one", refused)
		} else if name != "old" && (got.Input != want.Prompt || got.CacheRead != want.CacheRead || got.CacheRead == 0) {
			t.Errorf("%q: got %+v, want %+v", name, got, want)
		}
	}
}

func TestTheClientsAuthoritiesAreTrusted(t *testing.T) {
	gateway := httptest.NewTLSServer(http.NotFoundHandler())
	defer gateway.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	names := []string{"NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"}
	for i, name := range names {
		t.Setenv(name, path)
		t.Setenv(names[1-i], path+".absent")
		base, err := proxy.ClientsBase()
		if err == nil || !strings.Contains(err.Error(), names[1-i]) {
			t.Errorf("got %v, want word of the absent file", err)
		}
		resp, err := base.RoundTrip(orFail(http.NewRequestWithContext(t.Context(), http.MethodGet, gateway.URL, nil))(t))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		resp.Body.Close()
	}
}
