package unelide

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/transcript"
)

// API names the format of a provider's messages and requests.
type API string

// The formats.
const (
	Anthropic API = "anthropic" // Anthropic Messages
	Converse  API = "converse"  // Amazon Bedrock Converse
	Chat      API = "chat"      // OpenAI Chat Completions, and the servers that copy it
	Responses API = "responses" // OpenAI Responses
	Gemini    API = "gemini"    // Google's generateContent, on the Gemini API or Vertex AI
)

// A Session is one conversation, for an agent that owns its loop. It takes the
// place of the agent's list of messages: append to it, and send the model its view.
//
// A Session is safe for concurrent use, and needs no closing. Only one process at
// a time should append to it.
type Session struct {
	_     [0]func() // not comparable, so that it may gain any field
	inner *engine.Session
}

// Session opens the conversation named id, or starts it. With the same options
// and request, a resumed session gives the same view, byte for byte. Opening
// reads the conversation into memory, so keep the Session while it is in use.
func (s *Store) Session(ctx context.Context, id string, api API, options Options) (*Session, error) {
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	if options.Mode == ModeSummary && options.Summarizer == nil {
		return nil, fmt.Errorf("unelide: %w options: a Session in ModeSummary needs a Summarizer", ErrInvalid)
	}
	identity := engine.Identity{Session: id}
	if scope := options.Evidence; scope != nil {
		identity.Agent, identity.Repo = scope.Agent, scope.Repo
	}
	inner, err := s.engine.Session(ctx, identity, transcript.API(api), engine.Options{
		Settings: settings, Counter: options.counter(), Log: options.logger(),
		Summarizer: options.Summarizer, Allow: options.Authorize, Evidence: options.Evidence.access(),
	})
	if err != nil {
		return nil, public(err)
	}
	return &Session{inner: inner}, nil
}

// Append stores a message, and gives a ref for each text, call and result in it.
// It stores all or nothing, and that is durable once it returns.
//
// The message is in the session's format: an SDK's value, any other value that
// encodes to it, its JSON as bytes or a string, or a slice of these. It may also
// be the provider's whole response, which is best, because the usage in it
// corrects the count of tokens.
//
// A result must answer a call in the last reply. If the conversation goes on
// without one, the call gets a result that says so, with the outcome [Unknown].
func (s *Session) Append(ctx context.Context, message any, options ...AppendOption) (refs []string, err error) {
	var a engine.Addition
	a.Values, err = encodeAll(message)
	if err != nil {
		return nil, fmt.Errorf("unelide: %w message: %w", ErrInvalid, err)
	}
	for _, o := range options {
		a.Pinned, a.Results = a.Pinned || o.pinned, append(a.Results, o.results...)
	}
	stored, err := s.inner.Append(ctx, a)
	for _, ref := range stored {
		refs = append(refs, string(ref))
	}
	return refs, public(err)
}

// An AppendOption says what a message itself cannot. The zero value says nothing.
type AppendOption struct {
	pinned  bool
	results []engine.Stated
}

// WithPin keeps the messages in every view. A pinned call or result keeps its
// whole reply with all of its results. A pin cannot be taken back.
func WithPin() AppendOption { return AppendOption{pinned: true} }

// WithResult describes the result of the call callID, which must be among the
// messages. The outcome overrules what the message implies. The handle is your
// own way to get the result again, such as a path or a cursor, and is shown whole
// or not at all. Either may be empty.
func WithResult(callID string, outcome Outcome, handle string) AppendOption {
	return AppendOption{results: []engine.Stated{{CallID: callID, Status: transcript.Status(outcome), Handle: handle}}}
}

// Outcome is how a tool call ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	Denied  Outcome = "denied"  // it was not allowed to run
	Unknown Outcome = "unknown" // it was interrupted or still runs, or nothing says
)

// A View is what to send the model. Until the next fold, each extends the last.
type View struct {
	// Body is the whole request.
	Body []byte

	// Messages is the list of messages in Body, and shares its bytes.
	Messages []json.RawMessage

	// Tokens estimates the size of the whole request.
	Tokens int

	// Window starts at 1 and grows by one with each fold.
	Window int
}

// View gives the request for the next model call, and folds old turns if it
// would not fit the budget. It fails with a [*BudgetError] if nothing can fit.
//
// The request is what you would send without any history: the model, the system
// prompt and the tools, with [Session.Tools] among them if the model is to
// recall. It is an SDK's value, any other that encodes to it, or its JSON. A nil
// request stands for one with those tools and nothing else.
func (s *Session) View(ctx context.Context, request any) (View, error) {
	var frame []byte
	if request != nil {
		var err error
		frame, err = encode(request)
		if err != nil {
			return View{}, fmt.Errorf("unelide: %w request: %w", ErrInvalid, err)
		}
	}
	r, err := s.inner.View(ctx, frame)
	if err != nil {
		return View{}, public(err)
	}
	view := View{Body: r.Body, Messages: make([]json.RawMessage, len(r.Messages)), Tokens: r.Tokens, Window: r.Window}
	for i, message := range r.Messages {
		view.Messages[i] = message[:len(message):len(message)]
	}
	return view, nil
}
