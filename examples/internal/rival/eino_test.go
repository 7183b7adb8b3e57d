package rival

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/filesystem"
	"github.com/cloudwego/eino/adk/middlewares/reduction"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/transcript"
)

// eino reduces a session through the two hooks that eino's agent calls, and
// keeps the rewritten state for the next request as that agent does.
func eino(tb testing.TB, s *eval.Session, terms eval.Options, count func(string) int) reducer {
	middleware, err := reduction.New(tb.Context(), einoConfig(terms, count))
	if err != nil {
		tb.Fatal(err)
	}
	return &einoRun{tb: tb, middleware: middleware, news: einoMessages(s), state: &adk.ChatModelAgentState{}}
}

// einoConfig leaves all else at eino's defaults. The fixed prompt comes off the
// budget, so that neither side spends time on counting it.
func einoConfig(terms eval.Options, count func(string) int) *reduction.Config {
	return &reduction.Config{
		Backend:           filesystem.NewInMemoryBackend(),
		MaxTokensForClear: int64(terms.Settings.Budget - terms.FixedTokens),
		TokenCounter: func(_ context.Context, messages []*schema.Message, _ []*schema.ToolInfo) (int64, error) {
			tokens := 0
			for _, m := range messages {
				tokens += count(m.Content)
				for _, call := range m.ToolCalls {
					tokens += count(call.Function.Name) + count(call.Function.Arguments)
				}
			}
			return int64(tokens), nil
		},
	}
}

type einoRun struct {
	tb         testing.TB
	middleware adk.ChatModelAgentMiddleware
	news       [][]*schema.Message // what each request adds
	state      *adk.ChatModelAgentState
}

func (r *einoRun) reduce(request int) {
	ctx := r.tb.Context()
	for _, m := range r.news[request] {
		if m.Role == schema.Tool {
			m.Content = r.truncated(ctx, m)
		}
		r.state.Messages = append(r.state.Messages, m)
	}
	var err error
	if _, r.state, err = r.middleware.BeforeModelRewriteState(ctx, r.state, nil); err != nil {
		r.tb.Fatal(err)
	}
}

// truncated passes a recorded result through the middleware, as if its tool had just run.
func (r *einoRun) truncated(ctx context.Context, result *schema.Message) string {
	recorded := func(context.Context, string, ...tool.Option) (string, error) { return result.Content, nil }
	wrapped, err := r.middleware.WrapInvokableToolCall(ctx, recorded, &adk.ToolContext{Name: result.ToolName, CallID: result.ToolCallID})
	if err != nil {
		r.tb.Fatal(err)
	}
	text, err := wrapped(ctx, "")
	if err != nil {
		r.tb.Fatal(err)
	}
	return text
}

func (r *einoRun) sent() []transcript.Event { return einoEvents(r.state.Messages) }

func einoEvents(messages []*schema.Message) (events []transcript.Event) {
	for _, m := range messages {
		if m.Content != "" {
			events = append(events, transcript.Event{Kind: transcript.Message, Text: m.Content})
		}
		for _, call := range m.ToolCalls {
			events = append(events, transcript.Event{Kind: transcript.Call, Tool: call.Function.Name, Text: call.Function.Arguments})
		}
	}
	return events
}

// einoMessages gives what each request adds to the history. A reply is one
// message with its results straight after it, or the middleware would not find
// them to clear. A call's ref is its id, since recorded ids may repeat.
func einoMessages(s *eval.Session) (news [][]*schema.Message) {
	ids := map[transcript.ID]string{}
	from := 0
	for _, to := range s.Requests() {
		var (
			said            []string
			calls           []schema.ToolCall
			results, others []*schema.Message
		)
		for _, e := range s.Entries()[from:to] {
			for _, ev := range e.Events {
				switch {
				case ev.Kind == transcript.Call:
					ids[ev.ID] = string(ev.Ref)
					calls = append(calls, schema.ToolCall{ID: ids[ev.ID], Function: schema.FunctionCall{Name: ev.Tool, Arguments: ev.Text}})
				case ev.Kind == transcript.Result:
					m := schema.ToolMessage(ev.Text, ids[ev.Call], schema.WithToolName(ev.Tool))
					if slices.ContainsFunc(calls, func(c schema.ToolCall) bool { return c.ID == m.ToolCallID }) {
						results = append(results, m)
					} else {
						others = append(others, m)
					}
				case e.Role == transcript.Assistant:
					said = append(said, ev.Text)
				default:
					others = append(others, schema.UserMessage(ev.Text))
				}
			}
		}
		var reply []*schema.Message
		if len(said)+len(calls) > 0 {
			reply = append(reply, schema.AssistantMessage(strings.Join(said, "\n"), calls))
		}
		news, from = append(news, slices.Concat(reply, results, others)), to
	}
	return news
}
