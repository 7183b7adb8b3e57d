package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// RunVariable tells a shim that its client is behind the proxy already. It holds
// the client's command, or "any" if every SDK was pointed there.
const RunVariable = "UNELIDE_RUNNING"

const (
	// sessionHeader is the proxy's own header, for a client that has none to name its session.
	sessionHeader = "X-Unelide-Session"

	// toolServer is the MCP server's name, which clients put in the tools' names.
	toolServer = "unelide"

	anthropicURL = "https://api.anthropic.com"
	openaiURL    = "https://api.openai.com/v1"
)

// Host is a preset's way to the user's machine and to the run's proxy.
type Host interface {
	Getenv(name string) string
	Stat(path string) error
	// ReadFile gives a file's text. A missing file is empty.
	ReadFile(path string) ([]byte, error)
	// WriteFile makes a file for this run alone. Settings go in files where they
	// can, since other users can read a command line.
	WriteFile(name string, data []byte) (path string, err error)
	// WriteLasting is WriteFile for a file that the client names in the command to
	// resume. When the run ends, the file stays and holds after.
	WriteLasting(name string, data, after []byte) (path string, err error)
	// Route gives the base URL at which the client reaches upstream through the proxy.
	Route(upstream string, style BaseStyle) (string, error)
	// ToolsURL gives the address of the MCP server.
	ToolsURL() string
	// GuardedToolsURL is ToolsURL for a server that also wants a bearer token.
	GuardedToolsURL() (url, token string)
	// Serve answers the running client's requests at the URL that it gives.
	Serve(name string, answer func(request []byte) (string, error)) (url string)
}

// BaseStyle is whether a client expects its base URL to hold the API's version.
type BaseStyle bool

// The styles.
const (
	Versioned   BaseStyle = true  // it adds /responses
	Unversioned BaseStyle = false // it adds /v1/messages
)

// Launch is a client's command while a preset points it at the proxy. The preset
// finds the upstreams that the client would have used, and overrides them for
// one run, without editing the user's files.
type Launch struct {
	Host
	Args     arguments
	Env      []string // added to the user's
	UserHome string
	Dir      string // the working folder

	Tools         bool // there is an MCP server to attach
	Shadow        bool // leave the client's own clearing of old results as it is
	FixedUpstream bool // Route ignores the upstream that it is given

	Bypasses []string // the reasons why requests will go straight to a provider
	AWS      AWSLogin // for the proxy to sign with

	home string // the client's
}

// Prepare applies the preset for a command, such as "claude".
func (l *Launch) Prepare(command string) error {
	c, known := ByCommand(command)
	if !known {
		l.setenv(RunVariable, "any")
		return launchAny(l)
	}
	l.setenv(RunVariable, command)
	l.home = l.path(c.Home)
	return c.launch(l)
}

// Upstream gives the base URL that a client with a WithBaseURL would use.
func (l *Launch) Upstream(c Client) (string, error) {
	l.home = l.path(c.Home)
	return c.upstream(l)
}

// bypass notes that some of the client's requests will not reach the proxy.
func (l *Launch) bypass(why string) { l.Bypasses = append(l.Bypasses, why) }

func (l *Launch) bypassModels(provider string) {
	l.bypass("its " + provider + " models cannot be pointed at the proxy")
}

func (l *Launch) path(h Home) string { return h.Path(l.Getenv, l.UserHome) }

// launchAny sets the variables that the official SDKs read.
func launchAny(l *Launch) error {
	if err := l.routeVariable("ANTHROPIC_BASE_URL", cmp.Or(l.Getenv("ANTHROPIC_BASE_URL"), anthropicURL), Unversioned); err != nil {
		return err
	}
	return l.routeVariable("OPENAI_BASE_URL", cmp.Or(l.Getenv("OPENAI_BASE_URL"), openaiURL), Versioned)
}

func (l *Launch) setenv(name, value string) { l.Env = append(l.Env, name+"="+value) }

func (l *Launch) routeVariable(name, upstream string, style BaseStyle) error {
	base, err := l.Route(upstream, style)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l.setenv(name, base)
	return nil
}

// ancestors lists dir and the folders above it, the nearest first.
func ancestors(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}
