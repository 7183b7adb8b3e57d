package rival

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/middlewares/reduction"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
)

// A side makes a session ready for its reducer. That work is not timed.
type side func(tb testing.TB, s *eval.Session, terms eval.Options, count func(string) int) reducer

// A reducer takes one session's requests, once each and in order.
type reducer interface {
	reduce(request int)
	sent() []transcript.Event // in the latest request
}

func score(tb testing.TB, start side, sessions []*eval.Session, terms eval.Options, count func(string) int) eval.Figures {
	scorer := eval.Scorer{Options: terms}
	for _, s := range sessions {
		r := start(tb, s, terms, count)
		scorer.Add(s, func(request int) []transcript.Event {
			r.reduce(request)
			return r.sent()
		})
	}
	return scorer.Figures()
}

// deployment is a session whose last call needs a name from its first result.
// One result is long enough for eino to truncate.
func deployment(t *testing.T) (*eval.Session, eval.Options) {
	t.Helper()
	var text strings.Builder
	call := func(command, output string) {
		fmt.Fprintf(&text, `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"bash","arguments":"{\"command\":\"%s\"}"}}]}
{"role":"tool","tool_call_id":"c","content":%q}
`, command, output)
	}
	text.WriteString(`{"role":"user","content":"Deploy it."}` + "\n")
	call("list", "found deploy_7f3a91 in the north region")
	call("logs", strings.Repeat("a long log ", 6000))
	for i := range 12 {
		call(fmt.Sprint("step ", i), strings.Repeat("plain words ", 1000))
	}
	call("rollback deploy_7f3a91", "done")
	text.WriteString(`{"role":"assistant","content":"Rolled back."}`)
	read, err := source.Read("deployment", strings.NewReader(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	return eval.NewSession("deployment", read), eval.Defaults(28_000)
}

func TestThePlannerScoresAsInEval(t *testing.T) {
	s, terms := deployment(t)
	terms.Policies, terms.SkipRecovery = []eval.Policy{eval.Index}, true
	report, err := eval.Run(t.Context(), []*eval.Session{s}, terms)
	if err != nil {
		t.Fatal(err)
	}
	got, want := score(t, planner, []*eval.Session{s}, terms, eval.FourChars.Text), report.Of(eval.Index)
	if want.Folds == 0 || got.MissRate != want.MissRate || got.PeakTokens != want.PeakTokens || math.Abs(got.Cost-want.Cost) > 1e-9 {
		t.Errorf("got %+v, want folds and %+v", got, want)
	}
}

func TestEinoIsScoredOnWhatItClearsAndCannot(t *testing.T) {
	s, terms := deployment(t)
	if got := score(t, eino, []*eval.Session{s}, terms, eval.FourChars.Text); got.MissRate != 1 || got.OverBudget != 0 {
		t.Errorf("got %+v, want the name cleared and the budget kept", got)
	}
	// It keeps the newest result, and 50,000 characters of the long one.
	terms.Settings.Budget = 20_000
	if got := score(t, eino, []*eval.Session{s}, terms, eval.FourChars.Text); got.OverBudget != 1 {
		t.Errorf("got %d requests over a budget of 20,000, want 1", got.OverBudget)
	}
}

// The benchmark calls the hooks itself, to time nothing else. That is fair only
// while it sends what eino's own agent would.
func TestTheReplaySendsWhatEinosAgentSends(t *testing.T) {
	s, terms := deployment(t)
	script := &scripted{news: einoMessages(s)}
	middleware, err := reduction.New(t.Context(), einoConfig(terms, eval.FourChars.Text))
	if err != nil {
		t.Fatal(err)
	}
	bash, err := utils.InferTool("bash", "Runs a command.", script.run)
	if err != nil {
		t.Fatal(err)
	}
	agent, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
		Name: "deployer", Description: "Deploys.", Model: script, Handlers: []adk.ChatModelAgentMiddleware{middleware},
		ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{bash}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	events := agent.Run(t.Context(), &adk.AgentInput{Messages: script.news[0]})
	for event, more := events.Next(); more; event, more = events.Next() {
		if event.Err != nil {
			t.Fatal(event.Err)
		}
	}
	if len(script.seen) != len(s.Requests()) {
		t.Fatalf("the agent made %d requests, want %d", len(script.seen), len(s.Requests()))
	}
	r := eino(t, s, terms, eval.FourChars.Text)
	for request, want := range script.seen {
		if r.reduce(request); !reflect.DeepEqual(r.sent(), want) {
			t.Fatalf("request %d: got %.60v, want %.60v", request, r.sent(), want)
		}
	}
}

// scripted plays the model and the tool of a session with one call to a reply.
type scripted struct {
	model.BaseChatModel // for Stream, which the agent does not call
	news                [][]*schema.Message
	seen                [][]transcript.Event
}

func (m *scripted) Generate(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	m.seen = append(m.seen, einoEvents(input))
	if len(m.seen) == len(m.news) {
		return schema.AssistantMessage("Done.", nil), nil
	}
	return m.news[len(m.seen)][0], nil
}

func (m *scripted) run(context.Context, struct{}) (string, error) {
	return m.news[len(m.seen)][1].Content, nil
}
