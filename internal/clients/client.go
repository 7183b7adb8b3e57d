// Package clients knows the coding agents: where each keeps its files, how its
// requests name a session, how to start it behind the proxy, and what it adds to
// a conversation. Each has a file, client_NAME.go, and a line in [All].
//
// Start with [Tracker] to annotate entries and [Describe] to read a call. These
// work from events alone, so transcripts and requests share them. The planner
// calls them, so this package does no I/O: a launch preset asks its [Host].
package clients

import (
	"cmp"
	"path/filepath"
	"strings"
)

// All is the table of clients.
var All = []Client{
	claude,
	codex,
	qwen,
	opencode,
	pi,
	gemini,
	copilot,
	cline,
	aider,
	openHands,
	kimiCLI,
	kimiCode,
	dsh,
	miniSWEAgent,
}

// Client is all that we know of one coding agent. Only its names are required.
type Client struct {
	Name  string // as people write it
	Agent string // as a session names it
	Home  Home

	History History
	// titles are the records of its transcripts that name a session, the best first.
	titles []TitleRecord

	// userAgents are the ways in which its User-Agent starts, in lower case.
	userAgents []string
	// identify reads the client's own session headers, if the request has them.
	identify func(header func(name string) string, hasTools bool) (Identity, bool)
	// answer adds the headers that the client needs on a reply, if the request is its own.
	answer func(header func(name string) string, set func(name, value string))
	// SessionVariable holds the session's id in the programs that the client starts.
	SessionVariable string
	// Anonymous is set if the client may send no session id when it is set up by hand.
	Anonymous bool

	// Command is the client's program, if launch can point it at the proxy.
	Command string
	launch  func(*Launch) error
	// Offline lists its subcommands that call no model, which a shim starts directly.
	Offline []string
	// A client with an extension or app that reads only Settings has these two, for the service.
	// WithBaseURL gives that file with a URL set, or with "" taken out.
	upstream    func(*Launch) (string, error)
	WithBaseURL func(settings []byte, url string) ([]byte, error)
	// Settings is the user's settings file, in Home. BaseURLs reads from it where
	// the client sends requests, for doctor. A file that is not valid names none.
	Settings string
	BaseURLs func(settings []byte) []string
	// settingsEnv is the object in that file whose members the client adds to its environment.
	settingsEnv string
	// KeepResults tells the user how to stop the client clearing old results, for doctor.
	KeepResults string

	vocabulary vocabulary
}

// Home is a folder of a client's own files.
type Home struct {
	Variable string // names the folder, if it is set
	Default  string // in the user's home folder
}

// Path gives the folder. It resolves a leading ~, which a quoted variable keeps.
func (h Home) Path(getenv func(string) string, userHome string) string {
	path := cmp.Or(getenv(h.Variable), "~/"+h.Default)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(userHome, rest)
	}
	return path
}

// History says where a client keeps its transcripts.
type History struct {
	Home     Home     // if it is not the client's
	Folders  []string // in the home
	Variable string   // names one more folder
	Patterns []string // match the end of a transcript's path; one file of a unit is enough
	Subagent string   // matches the end of a sub-agent's path
	Ignored  []string // large folders that need not be listed
}

// Commands lists the programs that have a launch preset.
func Commands() (commands []string) {
	for _, c := range All {
		if c.Command != "" {
			commands = append(commands, c.Command)
		}
	}
	return commands
}

// Answer adds the headers that a request's client needs on the reply to a view.
func Answer(header func(name string) string, set func(name, value string)) {
	for _, c := range All {
		if c.answer != nil {
			c.answer(header, set)
		}
	}
}

// ByAgent finds the client that a session names.
func ByAgent(agent string) (Client, bool) {
	for _, c := range All {
		if c.Agent == agent {
			return c, true
		}
	}
	return Client{}, false
}

// ByCommand finds the client that has a launch preset for a program.
func ByCommand(command string) (Client, bool) {
	for _, c := range All {
		if c.launch != nil && c.Command == command {
			return c, true
		}
	}
	return Client{}, false
}

// NameFor gives the agent that a run of the program must name for it, since its
// requests carry only an SDK's User-Agent. It is "" for any other program.
func NameFor(command string) string {
	if c, _ := ByCommand(command); c.userAgents == nil && c.identify == nil {
		return c.Agent
	}
	return ""
}

// Identity is what a request's headers say of its sender.
type Identity struct {
	Agent, Session, Parent string
	ForkOf                 string // the session that this one was copied from
	Side                   bool   // the request is no part of the conversation
}

// Identify reads a request's headers. Sessions get the ids that the clients' own
// transcripts have, so that both ways of seeing one agree.
func Identify(header func(name string) string, hasTools bool) Identity {
	id := Identity{
		Session: cmp.Or(header("X-Session-Id"), header("Session_id"), header("Session-Id")),
		Parent:  header("X-Parent-Session-Id"),
	}
	userAgent := strings.ToLower(header("User-Agent"))
	for _, c := range All {
		if c.identify != nil {
			if own, ok := c.identify(header, hasTools); ok {
				own.Agent = c.Agent
				return own
			}
		}
		if hasPrefix(userAgent, c.userAgents...) {
			id.Agent = c.Agent
		}
	}
	return id
}
