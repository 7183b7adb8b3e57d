package fakeprovider

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Usage is an exchange's tokens, in the same terms for every API.
type Usage struct {
	Prompt     int // all of it, CacheRead and CacheWrite included
	CacheRead  int
	CacheWrite int // Anthropic only
	Output     int
}

const (
	lookbackPositions = 20
	openAICacheTokens = 1024
	openAICacheStep   = 128
)

type digest [sha256.Size]byte

// hashFields writes an object as a provider compares it: key order, escapes,
// cache marks and the two ways to write one text block make no difference, nor
// does what tidy removes from a text.
func hashFields(h hash.Hash, fields map[string]gjson.Result, tidy func(string) string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch v := fields[key]; {
		case key == "cache_control":
		case key == "text" && v.Type == gjson.String:
			hashText(h, key, tidy(v.Str))
		case key == "content" && (v.Type == gjson.String || v.Get("0").IsObject()):
			for _, b := range blocksOf(v) {
				hashFields(h, b, tidy)
			}
		default:
			hashValue(h, key, v)
		}
	}
	hashText(h, "}", "")
}

func hashValue(h hash.Hash, key string, v gjson.Result) {
	switch {
	case v.IsObject():
		hashText(h, key, "{")
		hashFields(h, v.Map(), asWritten)
	case v.IsArray():
		for _, element := range v.Array() {
			hashValue(h, key+"[]", element)
		}
	default:
		hashText(h, key, v.String())
	}
}

func hashText(h hash.Hash, key, text string) { _, _ = fmt.Fprintf(h, "%s %d %s", key, len(text), text) }

func asWritten(text string) string { return text }

// prefixes returns the cache key of the prompt up to and including each piece.
func (r *Request) prefixes() []digest {
	h := sha256.New()
	hashText(h, r.API, r.Model)
	keys := make([]digest, len(r.pieces))
	for i, p := range r.pieces {
		hashText(h, "role", p.role)
		if r.API == "anthropic" && p.role != "tools" && p.role != "prompt" {
			hashValue(h, "thinking", r.fields["thinking"].Get("type"))
			hashValue(h, "tool_choice", r.fields["tool_choice"])
		}
		hashFields(h, p.fields, asWritten)
		h.Sum(keys[i][:0])
	}
	return keys
}

// ExpireCache empties the cache, as a long pause would.
func (s *Server) ExpireCache() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.cached)
}

// useCache reads and writes the cache for a prompt.
func (s *Server) useCache(r *Request) Usage {
	keys := r.prefixes()
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.API == "anthropic" {
		return s.useBreakpoints(r, keys)
	}
	u := Usage{Prompt: r.Tokens}
	for i, p := range r.pieces {
		if s.cached[keys[i]] && p.end >= openAICacheTokens {
			u.CacheRead = p.end - p.end%openAICacheStep
		}
		s.cached[keys[i]] = true
	}
	return u
}

// useBreakpoints writes only at marks, and reads only a little way back from one.
func (s *Server) useBreakpoints(r *Request, keys []digest) Usage {
	u := Usage{Prompt: r.Tokens}
	minimum := parseClaude(r.Model).cacheTokens()
	var marks []int
	for i, p := range r.pieces {
		if p.marked && p.end >= minimum {
			marks = append(marks, i)
			u.CacheRead = max(u.CacheRead, s.lookBack(r.pieces[:i+1], keys))
		}
	}
	for _, i := range marks {
		s.cached[keys[i]] = true
		u.CacheWrite = r.pieces[i].end - u.CacheRead
	}
	return u
}

func (s *Server) lookBack(pieces []piece, keys []digest) (tokens int) {
	for i, positions := len(pieces)-1, 0; i >= 0 && positions < lookbackPositions; i-- {
		if s.cached[keys[i]] {
			return pieces[i].end
		}
		// A run of calls, or of results, is one position.
		if kind := pieces[i].kind; i == 0 || pieces[i-1].kind != kind || !strings.HasPrefix(kind, "tool_") {
			positions++
		}
	}
	return 0
}

// cacheTokens is the shortest prefix that the model caches.
func (c claude) cacheTokens() int {
	switch {
	case c.family == "haiku" && c.version <= 45, c.family == "opus" && (c.version == 45 || c.version == 46):
		return 4096
	case c.family == "opus" && c.version == 47:
		return 2048
	case c.version < 50, c.family == "sonnet" && c.version == 50:
		return 1024
	}
	return 512
}
