package engine

import (
	"container/list"
	"sync"
)

// DefaultCacheBytes is the memory that conversations may keep between requests.
const DefaultCacheBytes = 256_000_000

type sessionKey struct{ owner, session string }

// cache holds the conversations that were last in use, up to a size. It only
// saves work, since the store can rebuild any of them.
type cache struct {
	mu           sync.Mutex
	limit, bytes int64
	byKey        map[sessionKey]*cached
	byReply      map[replyKey]*cached // the sessions without a name, by their latest reply
	unused       list.List            // of *cached, the least recently used first
}

type cached struct {
	*Conversation
	users  int
	bytes  int64
	reply  replyKey
	unused *list.Element // nil while it has users
}

// open gives a session's conversation, which stays in the cache until done is
// called. So a session never has two at once.
func (e *Engine) open(owner, session string) (c *Conversation, done func()) {
	key := sessionKey{owner, session}
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	item := e.cache.byKey[key]
	if item == nil {
		item = &cached{Conversation: newConversation(e, key)}
		e.cache.byKey[key] = item
	}
	if item.unused != nil {
		e.cache.unused.Remove(item.unused)
		item.unused = nil
	}
	item.users++
	return item.Conversation, func() { e.cache.release(item, item.size()) }
}

// release notes an item's size, and makes room. The item itself is spared, so
// that a session larger than the whole cache is not read anew for each request.
func (c *cache) release(item *cached, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += bytes - item.bytes
	item.bytes = bytes
	for c.bytes > c.limit && c.unused.Len() > 0 {
		oldest := c.unused.Remove(c.unused.Front()).(*cached)
		c.bytes -= oldest.bytes
		delete(c.byKey, oldest.sessionKey)
		c.forgetReply(oldest)
	}
	item.users--
	if item.users == 0 {
		item.unused = c.unused.PushBack(item)
	}
}

// queues gives the write queues of the conversations in use. A queued write
// counts as a user, so the other queues are empty.
func (c *cache) queues() (queues []*writeQueue) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, item := range c.byKey {
		if item.users > 0 {
			queues = append(queues, item.writes)
		}
	}
	return queues
}
