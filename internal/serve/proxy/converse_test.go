package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

const (
	converseTools = `"toolConfig":{"tools":[{"toolSpec":{"name":"shell","inputSchema":{"json":{"type":"object"}}}}]},`
	converseTurn  = `{"role":"user","content":[{"text":"The walrus is called Wilbur."}]}`
)

// converseTwice has a turn with tools, and then one with these settings.
func (r *rig) converseTwice(model, settings string) {
	r.t.Helper()
	a, path := r.agent("s"), "/model/"+model+"/converse"
	reply := gjson.Get(a.send(path, `{`+converseTools+`"messages":[`+converseTurn+`]}`).raw, "output.message").Raw
	if got := a.send(path, `{`+settings+`"messages":[`+converseTurn+`,`+reply+`,`+converseTurn+`]}`); got.status != http.StatusOK {
		r.t.Errorf("got %d and %s, want a reply", got.status, got.raw)
	}
}

// A client may take its tools away to get a last answer. Converse then refuses any tool block.
func TestHiddenTurnsAreTextInAConverseRequestWithoutTools(t *testing.T) {
	r := newRig(t, "converse", false)
	r.will(gives(fake.Reply{Calls: []fake.Call{searchCall("walrus")}}), gives(fake.Reply{Text: "It is Wilbur."}), gives(fake.Reply{Text: "Yes."}))
	r.converseTwice("amazon.nova-pro-v1:0", "")
	found := newestResult(r.provider.Log()[1].Request).Text
	r.wantIn("the view", r.last().Request.Text(), `history_search {"query":"walrus"}`, found, "It is Wilbur.")
	r.wantClean()
}

func TestConversesOwnRequestKeepsItsRolesWithoutItsThinking(t *testing.T) {
	r := newRig(t, "converse", false)
	refuses := gives(fake.Reply{Status: http.StatusBadRequest})
	r.will(says("Hello."), refuses, refuses, says("Yes."))
	r.converseTwice("us.anthropic.claude-opus-5-6", converseTools)
	r.wantIn("the log", r.log.String(), "client's own request")
	sent := gjson.GetBytes(r.last().Request.Body, "messages")
	if roles := sent.Get("#.role").Raw; roles != `["user","assistant","user"]` || strings.Contains(sent.Raw, "reasoningContent") {
		t.Errorf("got %s, want the client's three messages without their thinking", sent.Raw)
	}
}

// Llama and Mistral want a message of results to hold nothing else.
func TestAFoldLeavesAResultsMessageInConverseOnceThatIsRefused(t *testing.T) {
	r := newRig(t, "converse", false, dialect("mistral"), func(c *proxy.Config, _ *fake.Config) { c.Settings.KeepFirst = 2 })
	a, messages := r.agent("s"), converseTurn
	for range 2 * enoughToFold {
		got := a.send("/model/mistral.mistral-large-2407-v1:0/converse", `{`+converseTools+`"messages":[`+messages+`]}`)
		if got.status != http.StatusOK {
			t.Fatalf("got %d and %s, want a reply", got.status, got.raw)
		}
		call := gjson.Get(got.raw, "output.message.content.#.toolUse|0") // these models don't think
		messages += fmt.Sprintf(`,{"role":"assistant","content":[{"toolUse":%s}]},{"role":"user","content":[{"toolResult":{"toolUseId":%s,"content":[{"text":%q}]}}]}`,
			call.Raw, call.Get("toolUseId").Raw, strings.Repeat("All is well here. ", 100))
	}
	if got := r.provider.Rejections(); len(got) != 1 || r.transport.Stats().Fallbacks > 0 {
		t.Errorf("got rejections %v and %s, want one, and no fallback", got, r.transport.Stats())
	}
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
}
