package source

import (
	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// usagePlace is where a record holds the provider's count of a request's input.
type usagePlace struct {
	object string
	parts  []string // members that add up to the input, cached tokens included
}

// usagePlaces has them by format. The record is the reply itself, or comes after it.
var usagePlaces = map[string][]usagePlace{
	"claude-code":    {{"message.usage", []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"}}},
	"codex":          {{"payload.info.last_token_usage", []string{"input_tokens"}}},
	"pi":             {{"message.usage", []string{"input", "cacheRead", "cacheWrite"}}},
	"qwen-code":      {{"usageMetadata", []string{"promptTokenCount"}}},
	"gemini-cli":     {{"tokens", []string{"input"}}},
	"opencode":       {{`[@this].#(type=="step-finish").tokens`, []string{"input", "cache.read", "cache.write"}}},
	"dsh":            {{"data.usage", []string{"inputTokens", "cacheReadTokens", "cacheWriteTokens"}}},
	"atif":           {{"metrics", []string{"prompt_tokens"}}},
	"mini-swe-agent": {{"extra.response.usage", []string{"prompt_tokens"}}},
	"openhands":      {{"tool_call_metadata.model_response.usage", []string{"prompt_tokens"}}},
	"kimi": {
		{"message.payload.token_usage", []string{"input_other", "input_cache_read", "input_cache_creation"}},
		{"event.usage", []string{"inputOther", "inputCacheRead", "inputCacheCreation"}},
	},
}

// mostInput is far above any model's window. A larger count is damage.
const mostInput = 100_000_000

// Usage gathers the input tokens that a transcript records for its replies. It
// reads the entries' raw bytes, so it works on a stored session too. The zero
// value is ready.
type Usage struct {
	inputs map[transcript.ID]int
	reply  transcript.ID // the latest entry of the model's
	last   int
}

// Read takes the next entry, in the order of the file.
func (u *Usage) Read(format string, e *transcript.Entry) {
	if e.Role == transcript.Assistant {
		u.reply = e.ID
	} else if !e.Bookkeeping() {
		return
	}
	input := 0
	for _, place := range usagePlaces[format] {
		usage := gjson.GetBytes(e.Raw, place.object)
		for _, part := range place.parts {
			input += int(max(0, min(mostInput, usage.Get(part).Num)))
		}
	}
	// Codex repeats its last count whenever it reports on its rate limits.
	if input == 0 || input >= mostInput || e.Bookkeeping() && input == u.last {
		return
	}
	if u.inputs == nil {
		u.inputs = map[transcript.ID]int{}
	}
	if u.inputs[u.reply] == 0 {
		u.inputs[u.reply] = input
	}
	u.last = input
}

// Input gives the size of the request that an entry answered, or 0. Of a reply
// in several entries, any may have it.
func (u *Usage) Input(reply transcript.ID) int { return u.inputs[reply] }

// Empty reports whether no usage was found.
func (u *Usage) Empty() bool { return len(u.inputs) == 0 }
