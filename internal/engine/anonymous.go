package engine

import (
	"fmt"
	"slices"
)

// nameByContent names the session of a request that names none. That is the
// hash of its first message, unless the client has changed or dropped that
// message in a conversation that is still in memory.
func (e *Engine) nameByContent(owner string, in *incoming) string {
	digest := in.digest(0)
	name := fmt.Sprintf("%x", digest[:8])
	if e.cache.holds(sessionKey{owner, name}) {
		return name
	}
	for i := len(in.messages) - 1; i >= max(0, len(in.messages)-mostNewMessages); i-- {
		if !in.isReply(i) {
			continue
		}
		if c := e.cache.withReply(replyKey{owner, in.digest(i)}); c != nil && c.isRewrittenAs(in) {
			return c.session
		}
	}
	return name
}

func (c *Conversation) isRewrittenAs(in *incoming) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.idle, func(b *branch) bool { return len(b.align(in).places) > 0 })
}

// lastReplyDigest is zero if the branch has no reply.
func (b *branch) lastReplyDigest() [32]byte {
	for _, m := range slices.Backward(b.marks) {
		if m.reply {
			return m.digest
		}
	}
	return [32]byte{}
}

type replyKey struct {
	owner  string
	digest [32]byte
}

func (c *cache) holds(key sessionKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKey[key] != nil
}

// withReply gives the conversation whose latest reply that is, or nil.
func (c *cache) withReply(key replyKey) *Conversation {
	c.mu.Lock()
	defer c.mu.Unlock()
	if item := c.byReply[key]; item != nil {
		return item.Conversation
	}
	return nil
}

// noteReply notes the latest reply of a session that is in use.
func (c *cache) noteReply(key sessionKey, digest [32]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	item := c.byKey[key]
	c.forgetReply(item)
	item.reply = replyKey{key.owner, digest}
	c.byReply[item.reply] = item
}

// forgetReply needs the mutex held.
func (c *cache) forgetReply(item *cached) {
	if c.byReply[item.reply] == item {
		delete(c.byReply, item.reply)
	}
}
