package transcript

import "time"

// Session describes one agent's conversation. Its ID is unique for its owner.
type Session struct {
	Owner  string // empty for the local user
	ID     string
	Parent string // the session that started this sub-agent or fork
	Agent  string // the client, such as claude-code
	Model  string

	Repo     string
	Branch   string
	Revision string
	Folder   string

	Started time.Time
	Updated time.Time
	Leaf    ID // the end of the live path
	Source  Source
}

// Source says where a session was read from, and how far.
type Source struct {
	Path   string
	Format string
	Offset int64  // bytes read
	Digest []byte // of those bytes, to notice a rewrite
}

// Request is what one model call sent and cost.
type Request struct {
	Leaf       ID
	Window     int
	API        API
	Model      string
	Prompt     string // the system prompt; stored once however often it recurs
	Tools      string // the tool definitions; likewise
	Settings   string // JSON
	FullTokens int    // estimate for the whole history
	ViewTokens int    // estimate for what was sent
	Usage      Usage
	Time       time.Time
}

// Usage is the provider's own count. Input includes the cached tokens.
type Usage struct {
	Input      int
	CacheRead  int
	CacheWrite int
	Output     int

	// Reread is the part of Input that a provider read after its own tools had run,
	// or all of it if the provider does not say how much that was. It is not stored.
	Reread int `json:"-"`
}

// Prompt gives the size of the request as the provider counted it, or 0 if that is unknown.
func (u Usage) Prompt() int { return u.Input - u.Reread }
