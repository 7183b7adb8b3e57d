package wire

import "github.com/unelide/unelide/internal/transcript"

var rules = map[transcript.API]transcript.Rules{
	"anthropic": {SystemNeedsReply: true, CompactionHidesPast: true, FlagsErrors: true},
	"chat":      {AlternatingRoles: true},
	"responses": {SplitReplies: true},
}

// RulesOf gives a format's rules of order, and none for an unknown format.
func RulesOf(api transcript.API) transcript.Rules { return rules[api] }

// ThinkingRuleOf gives the rule for a model when there is no request to go by.
func ThinkingRuleOf(model string) transcript.ThinkingRule {
	if BindsThinking(model) {
		return transcript.BoundThinking
	}
	return transcript.FreeThinking
}

// ThinkingRule gives the rule for the request's model and settings.
func (r *Request) ThinkingRule() transcript.ThinkingRule {
	switch {
	case r.API != "anthropic":
	case BindsThinking(r.Model):
		return transcript.BoundThinking
	case r.ManualThinking():
		return transcript.LeadingThinking
	}
	return transcript.FreeThinking
}

// StrictestThinkingRule gives a rule that is safe for any model of the request's format.
func (r *Request) StrictestThinkingRule() transcript.ThinkingRule {
	if r.API == "anthropic" {
		return transcript.BoundThinking
	}
	return transcript.FreeThinking
}

// Directives counts the leading messages that belong to the prompt and not to the history.
func (r *Request) Directives() (n int) {
	for n < len(r.Messages) && r.API != "anthropic" && IsDirective(r.Messages[n]) {
		n++
	}
	return n
}

// Mendable gives the refusal without the faults that the request's format has no remedy for.
func (r *Request) Mendable(refusal Refusal) Refusal {
	refusal.Thinking = refusal.Thinking && r.API == "anthropic"
	refusal.Alternation = refusal.Alternation && r.API == "chat"
	return refusal
}
