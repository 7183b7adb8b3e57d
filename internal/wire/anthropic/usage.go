package anthropic

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

// openingUsage is where a follower keeps the usage that its stream opened with.
const openingUsage = "opening_usage"

// reread gives the part of a reply's input that was not its request. Each run of
// a server tool makes the provider read the prompt again, and usage has the sum.
func reread(reply rawjson.Object, input int) int {
	first := reply.Get(openingUsage)
	iterations := rawjson.AsArray(codec.Peek(reply.Get("usage"), "iterations"))
	switch {
	case len(iterations) > 1:
		first = iterations[0]
	case len(iterations) == 1 || !slices.ContainsFunc(rawjson.AsArray(reply.Get("content")), isServerBlock):
		return 0
	}
	prompt := 0
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		prompt += max(0, codec.Index(codec.Peek(first, key)))
	}
	return max(0, input-prompt)
}

func isServerBlock(block []byte) bool {
	kind := rawjson.Unquote(codec.Peek(block, "type"))
	return strings.HasSuffix(kind, "_tool_use") || strings.HasSuffix(kind, "_tool_result")
}
