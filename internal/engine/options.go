package engine

import (
	"log/slog"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Identity says whose conversation it is.
type Identity struct {
	Owner   string
	Session string // "" to recognise it by its content
	Parent  string
	ForkOf  string // the session that the client says this one was copied from
	Agent   string
	Repo    string // if the client states it
	Side    bool   // a title request or the like, which is stored and left alone
}

// Options say what to do with a conversation.
type Options struct {
	Settings plan.Settings
	Counter  plan.Counter
	Shadow   bool  // plan the view, but send the request as it came
	NoTools  bool  // never add our tools
	Dry      bool  // only counting: store nothing
	Pins     []int // the request's messages to keep in every view; -1 is its last
	Log      *slog.Logger
	Allow    recall.Allow

	RecallScope    RecallScope
	Evidence       EvidenceAccess
	Summarizer     Summarizer
	SummaryTimeout time.Duration
}

// tools gives the tools that go with the options.
func (o *Options) tools() (tools []wire.Tool) {
	for _, tool := range Tools(o.Settings.Mode == plan.Notes, o.Evidence) {
		tools = append(tools, wire.Tool(tool))
	}
	return tools
}

// terms gives what a request's row says of the options.
func (o *Options) terms(known transcript.Calibration) transcript.Terms {
	terms := o.Settings.Terms()
	terms.Shadow, terms.Calibration = o.Shadow, known
	return terms
}
