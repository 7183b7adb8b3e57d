package replay

import (
	"slices"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/transcript"
)

// UsualPrompt is the size in tokens of a coding agent's system prompt and tools.
const UsualPrompt = 12_000

// AssumedPrompt gives the size of the prompt and tools where nothing records it.
func AssumedPrompt(budget int) int {
	if budget > UsualPrompt {
		return UsualPrompt
	}
	return budget / 4
}

// History is what a simulation plays, and how it counts.
type History struct {
	Entries  []*transcript.Entry // the live path
	Requests []int               // for each model call, how many entries came before it
	Calibration

	dropped map[transcript.ID]int // see [Setup.Dropped]
}

// History gives the live path, calibrated to the usage that its transcript recorded.
func (s *Session) History() History {
	h := History{Entries: transcript.PathTo(s.Entries, s.Info.Leaf)}
	// A reply that opens the history answered no request that we could show.
	h.Requests = slices.DeleteFunc(Requests(h.Entries), func(length int) bool { return length == 0 })
	h.calibrate(h.samples(s.recorded))
	// A transcript that records its requests says that there was no further one.
	if !h.Calibrated() && awaitsReply(h.Entries) {
		h.Requests = append(h.Requests, len(h.Entries))
	}
	return h
}

// awaitsReply reports whether the next thing on path would be a model call.
func awaitsReply(path []*transcript.Entry) bool {
	for _, e := range slices.Backward(path) {
		if !e.Bookkeeping() {
			return e.Role != transcript.Assistant
		}
	}
	return false
}

// Assuming gives the history with a prompt and tools of that size, unless its usage tells their size.
func (h History) Assuming(promptTokens int) History {
	if !h.Calibrated() {
		h.PromptTokens = promptTokens
	}
	return h
}

// Unseen gives the part of the prompt and tools that the history does not hold.
func (h History) Unseen() int { return max(0, h.PromptTokens-h.directives()) }

// directives counts the leading system messages.
func (h History) directives() int {
	path := plan.NewPath(h.Counter())
	for _, e := range h.Entries {
		if e.Role != transcript.System {
			break
		}
		path.Append(e)
	}
	return path.Tokens()
}

// OurTools gives the tools that a simulation adds to every request.
func OurTools(settings plan.Settings) []recall.Tool {
	return recall.ToolsFor(settings.Mode == plan.Notes)
}

// Setup gives the terms under which the proxy would have planned the history.
func (h History) Setup(settings plan.Settings) Setup {
	setup := Setup{
		Settings: settings, Counter: h.Counter(), FixedTokens: h.Unseen(), Lenient: true,
		Dropped: h.dropped, PromptTokens: h.PromptTokens,
	}
	for _, tool := range OurTools(settings) {
		setup.OurTokens += setup.Counter.Text(tool.Name + tool.Description + string(tool.Schema))
	}
	return setup
}
