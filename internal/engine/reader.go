package engine

import (
	"context"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// reader sees a session and its sub-agents, as far as o allows. With a leaf it
// sees only the path to that entry.
func (c *Conversation) reader(ctx context.Context, leaf transcript.ID, o *Options) (recall.Reader, error) {
	r := c.engine.Reader(store.Scope{Owner: c.owner, All: true})
	r.Allow = o.Allow
	if leaf.IsZero() {
		return r.Conversation(ctx, c.session)
	}
	r.Scope = store.Scope{Owner: c.owner, Sessions: []string{c.session}, Leaf: leaf}
	return r, nil
}

// pageChars gives the size of a page of recall. Answers are never spilled, so
// those of one reply's calls must leave most of the room for the rest.
func pageChars(roomTokens, calls int) int {
	const leastChars = 1_000
	return min(recall.DefaultPageChars, max(leastChars, roomTokens/max(1, calls)))
}

// mediaTokens bounds the pictures and documents in an answer to one of a reply's calls.
func mediaTokens(roomTokens, calls int) int { return max(1, plan.MediaRoom(roomTokens)/max(1, calls)) }
