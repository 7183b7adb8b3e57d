package proxy

import "github.com/unelide/unelide/internal/clients"

// fullWindowTokens is more than any client takes its model's window to hold.
const fullWindowTokens = 2_000_000

// asksToCompact reports whether the reply should tell the client that its window is full.
//
// A client sees the usage of the view, so it never compacts, and its history
// would grow until it passed the limit on a body. Half-way there, the usage is
// overstated instead: that is the one signal which every coding agent acts on.
// Anyone else's code gets the true figure.
func (t *Transport) asksToCompact(agent string, bodyBytes int) bool {
	_, known := clients.ByAgent(agent)
	return known && !t.config.Shadow && int64(bodyBytes) > t.config.MaxBodyBytes/2
}
