package codec

import (
	"net/http"
	"net/url"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Format is all that is particular to one way of talking to a provider.
//
// Two formats may have one Name if their messages are the same, as when a cloud
// serves a vendor's API at other routes or in another framing.
type Format struct {
	Codec

	Name        transcript.API
	Vendor      string  // formats with one vendor have the same models
	KeyVariable string  // the environment variable that usually holds the key
	Routes      []Route // the first one asks for a reply
	Framing     Framing
	InputCounts [][]string // the keys that lead to each count in a reply that a client adds up as its input

	// Endpoint, if it is set, gives the path that asks model for a reply, under a base URL's path.
	Endpoint func(base, model string) string

	Rules             transcript.Rules
	StrictestThinking transcript.ThinkingRule // safe for any of its models
	TypedItems        bool                    // its list also holds items with a type and no role
	OwnRoles          bool                    // it has its own names for roles, and may leave the user's out
	LooseIDs          bool                    // a call may have no id, and clients make one up
}

// Route is a POST request that holds a history.
type Route struct {
	Suffix string // of its path
	Query  string // a parameter that its URL must have, if any
	Dry    bool   // it only counts tokens
	Opaque bool   // its answer is not a reply
}

// Codec is what a format does. [Common] has the usual answer to most of it.
type Codec interface {
	requests
	messages
	builder
	replies
}

// requests covers what is outside the list of messages.
type requests interface {
	// Parse cuts a body into its parts. The URL's path is empty for a saved body.
	Parse(path string, body []byte) (Request, error)
	// List gives the value that holds a body's messages, or nil.
	List(body rawjson.Object) []byte
	// WithList gives frame with exactly these messages.
	WithList(frame rawjson.Object, messages [][]byte) []byte
	// SetModel names the model, in the request's frame or its path.
	SetModel(r *Request, model string)
	// Start adds the settings for a body of our own. An answerTokens of 0 sets no limit.
	Start(frame rawjson.Object, answerTokens int) rawjson.Object
	// TakesTools reports whether our tools can join the request's own.
	TakesTools(r *Request) bool
	// AddTools defines the tools that the request lacks, and reports whether it lacked any.
	AddTools(r *Request, tools []Tool) bool
	// ToolNames names the request's tools, wherever it defines them.
	ToolNames(r *Request) []string
	// ToolChoice says which tools the model may call, and whether it must.
	ToolChoice(r *Request) ToolChoice
	// WantsJSON reports whether the reply's text must be one JSON value.
	WantsJSON(r *Request) bool
	// AskUsage makes a streamed request ask for its usage, and reports whether that changed it.
	AskUsage(r *Request) bool
	// ThinkingRule gives the rule for the request's model and settings.
	ThinkingRule(r *Request) transcript.ThinkingRule
	// CacheLifetime gives how long the provider keeps the request's history cached while it is unused.
	CacheLifetime(r *Request) time.Duration
	// Chained reports whether a body adds to a history that the provider holds.
	Chained(frame rawjson.Object) bool
	// HeldByProvider reports whether any of the conversation is out of our sight.
	HeldByProvider(r *Request) bool
	// Serves guesses whether a provider's base URL and model call for this format.
	Serves(base *url.URL, model string) bool
	// Authorize sets the headers of a request of our own. The key may be empty.
	Authorize(header http.Header, key string)
}

// messages reads and changes a history in place.
type messages interface {
	// Claims reports whether only this format could hold message.
	Claims(message rawjson.Object) bool
	// Suggests reports whether a body, which may be empty, and its one or more
	// unclaimed messages point to this format.
	Suggests(body rawjson.Object, plain []rawjson.Object) bool
	// IsDirective reports whether a message at the head of the list is part of the prompt.
	IsDirective(message []byte) bool
	// Decode gives a message's role and at least one part.
	Decode(message rawjson.Object) (transcript.Role, []Part)
	// Say writes text of ours, such as a fold's, as a message.
	Say(role transcript.Role, text string) []byte
	// Edit applies an item's swaps, which are in range, and drops its thinking if
	// asked. It gives nil for a message that is left empty.
	Edit(message Message, item transcript.Item) []byte
	// Mend makes the messages of a changed view fit together. There is one for each
	// item, and nil is one that is left out. client is nil in a conversion.
	Mend(view transcript.View, messages [][]byte, client *Request)
	// Alternate suits the messages to a model that is strict about whose turn it is.
	// It may leave nil in the place of one that it merges.
	Alternate(messages [][]byte) [][]byte
	// Restate writes a message, from its events, for each entry that [Erased] yields.
	Restate(view transcript.View)
}

// builder writes a history from any source as a new body.
type builder interface {
	// ValidID reports whether the provider takes id for a call.
	ValidID(id string) bool
	// Sound checks the provider's own rules. Pairing, ids and names are checked for it.
	Sound(frame rawjson.Object, messages []Message) bool
	// Build puts messages in frame. They open with any system text and then the
	// user, and a Tool message with all its results follows each reply with calls.
	Build(frame rawjson.Object, messages []Message) rawjson.Object
	// Complete adds what a body lacks outside its messages.
	Complete(body rawjson.Object) rawjson.Object
}

// replies reads what the provider answers, and carries the conversation on.
type replies interface {
	// IsReply tells a whole reply from a message.
	IsReply(value rawjson.Object) bool
	// Reply reads an unstreamed reply, and reports whether body is one.
	Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool)
	// Refusal reads an error's body, or the data of an error event in a stream.
	Refusal(status int, body []byte) Refusal
	// Truncated reports whether a reply stopped before the model had finished.
	Truncated(reply rawjson.Object) bool
	// UsageOnly gives a reply without all but its usage.
	UsageOnly(reply rawjson.Object) rawjson.Object
	// Resendable gives a reply's messages as a body from Start can hold them.
	Resendable(messages [][]byte) [][]byte
	// Answer gives the messages that hold one or more results, with their media.
	Answer(results []Result) [][]byte
	// FitAnswer suits an answer to the message that holds its call. It reports
	// false for a kind of call that text cannot answer.
	FitAnswer(answer, call []byte) ([]byte, bool)
	// Join gives the one reply that the client sees of one or more rounds.
	Join(s *Stream, rounds []rawjson.Object, notice string) rawjson.Object
	// Follow relays streams through s.
	Follow(s *Stream) Follower
}
