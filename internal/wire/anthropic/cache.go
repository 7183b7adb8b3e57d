package anthropic

import (
	"cmp"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

const defaultCacheLifetime = 5 * time.Minute

// CacheLifetime goes by the marks that cover the history, or else by those on the prompt and tools.
func (Codec) CacheLifetime(r *codec.Request) time.Duration {
	history := markLifetime(r.Object.Get("cache_control"))
	for _, message := range r.Messages {
		history = max(history, markLifetime(firstMark(message)))
	}
	var frame time.Duration
	for _, key := range []string{"system", "tools"} {
		for _, block := range codec.Blocks(r.Object.Get(key)) {
			frame = max(frame, markLifetime(block.Get("cache_control")))
		}
	}
	return cmp.Or(history, frame, defaultCacheLifetime)
}

// markLifetime gives 0 if there is no mark.
func markLifetime(mark []byte) time.Duration {
	if len(mark) == 0 || rawjson.IsNull(mark) {
		return 0
	}
	stated, _ := time.ParseDuration(rawjson.AsObject(mark).Text("ttl"))
	return max(stated, defaultCacheLifetime)
}
