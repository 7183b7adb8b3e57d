package source

import (
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

// usageRecords each record 60 tokens of input.
var usageRecords = map[string][]string{
	"claude-code":    {`{"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":20,"cache_creation_input_tokens":30,"output_tokens":5}}}`},
	"codex":          {`{"payload":{"info":{"total_token_usage":{"input_tokens":99},"last_token_usage":{"input_tokens":60,"cached_input_tokens":20}}}}`},
	"pi":             {`{"message":{"usage":{"input":10,"cacheRead":20,"cacheWrite":30}}}`},
	"qwen-code":      {`{"usageMetadata":{"promptTokenCount":60,"cachedContentTokenCount":20}}`},
	"gemini-cli":     {`{"tokens":{"input":60,"cached":20}}`},
	"opencode":       {`{"type":"step-finish","tokens":{"input":10,"cache":{"read":20,"write":30}}}`},
	"dsh":            {`{"data":{"usage":{"inputTokens":40,"cacheReadTokens":20}}}`},
	"atif":           {`{"metrics":{"prompt_tokens":60}}`},
	"mini-swe-agent": {`{"extra":{"response":{"usage":{"prompt_tokens":60}}}}`},
	"openhands":      {`{"tool_call_metadata":{"model_response":{"usage":{"prompt_tokens":60}}}}`},
	"kimi": {
		`{"message":{"payload":{"token_usage":{"input_other":10,"input_cache_read":20,"input_cache_creation":30}}}}`,
		`{"event":{"usage":{"inputOther":10,"inputCacheRead":20,"inputCacheCreation":30}}}`,
	},
}

func TestUsageGoesToTheLatestReplyOnce(t *testing.T) {
	first, second := transcript.ID{1}, transcript.ID{2}
	for format := range usagePlaces {
		if len(usageRecords[format]) != len(usagePlaces[format]) {
			t.Errorf("%s lacks a case", format)
		}
		for _, raw := range usageRecords[format] {
			var u Usage
			for _, reply := range []transcript.ID{first, second} {
				u.Read(format, &transcript.Entry{ID: reply, Role: transcript.Assistant})
				u.Read(format, &transcript.Entry{Raw: []byte(raw)})
			}
			if u.Input(first) != 60 || u.Input(second) != 0 {
				t.Errorf("%s: got %d and %d, want 60 and nothing from its repeat", format, u.Input(first), u.Input(second))
			}
		}
	}
}

func FuzzUsage(f *testing.F) {
	for format, records := range usageRecords {
		f.Add(format, []byte(records[0]))
	}
	f.Add("atif", []byte(`{"metrics":{"prompt_tokens":1e300}}`))
	f.Add("atif", []byte(`{"metrics":{"prompt_tokens":"NaN"}}`))
	f.Fuzz(func(t *testing.T, format string, raw []byte) {
		var u Usage
		u.Read(format, &transcript.Entry{Role: transcript.Assistant, Raw: raw})
		if got := u.Input(transcript.ID{}); got < 0 || got >= mostInput {
			t.Errorf("got %d tokens", got)
		}
	})
}
