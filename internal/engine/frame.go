package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// frame is what a request holds beside its history.
type frame struct {
	request *wire.Request
	added   []wire.Tool   // the tools that we put in
	whole   *wire.Request // with those tools
	// directives counts the leading system messages. Like a top-level prompt they
	// may change between requests, so they are not in the log.
	directives int
	prompt     string // the top-level prompt, and then their text
	call       plan.Call
}

// readFrame works out what the planner must know of a request, once it has the added tools.
func readFrame(r *wire.Request, added []wire.Tool, counter plan.Counter) (frame, error) {
	whole := r.With(r.Messages, added...)
	f := frame{request: r, added: added, whole: whole, directives: r.Directives(), call: describe(whole, counter)}
	prompts := []string{r.Prompt}
	_, directives := whole.Loaded()
	for _, message := range directives {
		entry, err := wire.DecodeEvents(r.API, message)
		if err != nil {
			return frame{}, err
		}
		for _, ev := range entry.Events {
			prompts = append(prompts, ev.Text)
			f.call.FixedTokens += counter.Message + counter.Text(ev.Text) + ev.OpaqueTokens
		}
	}
	f.prompt = strings.TrimPrefix(strings.Join(prompts, "\n"), "\n")

	choice := whole.ToolChoice()
	names := slices.DeleteFunc(whole.ToolNames(), func(name string) bool { return !choice.Allows(name) })
	f.call.CanWriteNotes = hasTool(names, notes.WriteTool)
	if !hasTool(names, recall.ReadTool) {
		f.call.Reach = plan.ByAsking
	}
	return f, nil
}

// describe gives the size of a request without its messages, and its rule for thinking.
func describe(r *wire.Request, counter plan.Counter) plan.Call {
	frame, _ := r.Loaded()
	return plan.Call{FixedTokens: counter.Text(string(frame)), Thinking: r.ThinkingRule()}
}

// hasTool reports whether names has one of our tools, under any client's prefix.
func hasTool(names []string, ours string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return clients.Is(name, ours) })
}

// directive stands in a view for a message that is not in the log.
var directive = &transcript.Entry{Role: transcript.System}

// leading gives the start of a view: the request's directives, as they came.
func (f *frame) leading() transcript.View {
	view := make(transcript.View, f.directives)
	for i := range view {
		view[i] = transcript.Item{Entry: directive, Position: i}
	}
	return view
}

// row describes a request that was sent in this frame.
func (f *frame) row(leaf transcript.ID, view plan.Plan) transcript.Request {
	return transcript.Request{
		Leaf: leaf, Window: view.Window, API: f.request.API, Model: f.request.Model, Prompt: f.prompt, Tools: string(f.request.Tools),
		FullTokens: view.FullTokens, ViewTokens: view.Tokens, Time: time.Now(),
	}
}
