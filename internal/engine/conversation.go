package engine

import (
	"slices"
	"sync"
)

// What is held in memory only saves work: the store can rebuild all of it.
const (
	mostConversations = 256
	mostBranches      = 8 // sub-agents may share a session, and take turns
)

// conversation is a session that requests are arriving for.
type conversation struct {
	mu       sync.Mutex
	past     *past     // nil until it has been loaded
	branches []*branch // the latest first
	erasures int       // that the session had had when the branches were read
	warned   []string

	used int // guarded by conversations.mu
}

type sessionKey struct{ owner, session string }

// conversations holds the sessions that were last in use.
type conversations struct {
	mu     sync.Mutex
	byKey  map[sessionKey]*conversation
	clock  int
	recent []*conversation // those that keep their text, the latest last
}

func (cs *conversations) get(key sessionKey) *conversation {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byKey[key]
	if c == nil {
		if cs.byKey == nil {
			cs.byKey = map[sessionKey]*conversation{}
		}
		if len(cs.byKey) >= mostConversations {
			cs.evict()
		}
		c = &conversation{}
		cs.byKey[key] = c
	}
	cs.clock++
	c.used = cs.clock
	return c
}

func (cs *conversations) evict() {
	var oldest sessionKey
	used := cs.clock + 1
	for key, c := range cs.byKey {
		if c.used < used {
			oldest, used = key, c.used
		}
	}
	delete(cs.byKey, oldest)
}

// keep makes b the latest branch.
func (c *conversation) keep(b *branch) {
	c.drop(b)
	c.branches = slices.Insert(c.branches, 0, b)
	if len(c.branches) > mostBranches {
		c.branches = slices.Delete(c.branches, mostBranches, len(c.branches))
	}
}

func (c *conversation) drop(b *branch) {
	c.branches = slices.DeleteFunc(c.branches, func(other *branch) bool { return other == b })
}

// firstTime reports whether the session has not had this warning yet.
func (c *conversation) firstTime(warning string) bool {
	if slices.Contains(c.warned, warning) {
		return false
	}
	c.warned = append(c.warned, warning)
	return true
}
