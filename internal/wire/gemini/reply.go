package gemini

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const usageKey = "usageMetadata"

// outputCounts are the members of a usage that count what the model wrote.
var outputCounts = []string{"candidatesTokenCount", "thoughtsTokenCount"}

// candidateOf gives the first candidate of a reply without its envelope.
func candidateOf(reply rawjson.Object) rawjson.Object {
	for _, candidate := range codec.Blocks(reply.Get("candidates")) {
		if codec.Index(candidate.Get("index")) <= 0 {
			return candidate
		}
	}
	return rawjson.Object{}
}

// withCandidate gives a reply, in any envelope, with only this candidate.
func withCandidate(body, candidate rawjson.Object) rawjson.Object {
	return rewrap(body, unwrap(body).Set("candidates", rawjson.Array(candidate.Raw)))
}

func said(candidate rawjson.Object) []rawjson.Object { return partsOf(child(candidate, "content")) }

// saying gives the candidate with these parts. Without any it has empty text, as
// the provider's own closing events do.
func saying(candidate rawjson.Object, parts ...rawjson.Object) rawjson.Object {
	if len(parts) == 0 {
		parts = append(parts, textPart(""))
	}
	return candidate.Set("content", content(transcript.Assistant, parts...))
}

func tokenCount(reply rawjson.Object, key string) int {
	n, _ := rawjson.Int(get(child(reply, usageKey), key))
	return max(0, n)
}

// IsReply looks for candidates, or for the reason why there are none.
func (Codec) IsReply(value rawjson.Object) bool {
	reply := unwrap(value)
	return !value.Has("role") && (reply.Has("candidates") || has(reply, "promptFeedback"))
}

// Reply gives the first candidate's content, unless it is empty, and the usage.
func (c Codec) Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool) {
	reply := unwrap(body)
	usage = transcript.Usage{Input: tokenCount(reply, "promptTokenCount"), CacheRead: tokenCount(reply, "cachedContentTokenCount")}
	for _, key := range outputCounts {
		usage.Output += tokenCount(reply, key)
	}
	if parts := joinTexts(said(candidateOf(reply))); len(parts) > 0 {
		messages = [][]byte{content(transcript.Assistant, parts...)}
	}
	return messages, usage, c.IsReply(body)
}

// joinTexts joins the pieces of text that a stream cut, and drops empty ones. A
// signed part must stay as it is.
func joinTexts(parts []rawjson.Object) (joined []rawjson.Object) {
	plain := func(part rawjson.Object) bool {
		return rawjson.IsString(part.Get("text")) && len(part.Only("text", "thought").Members) == len(part.Members)
	}
	for len(parts) > 0 {
		first := parts[0]
		if !plain(first) {
			joined, parts = append(joined, first), parts[1:]
			continue
		}
		text := []byte{'"'}
		for ; len(parts) > 0 && plain(parts[0]) && isThought(parts[0]) == isThought(first); parts = parts[1:] {
			text = append(text, codec.Inner(parts[0].Get("text"))...)
		}
		if len(text) > 1 {
			joined = append(joined, first.Set("text", append(text, '"')))
		}
	}
	return joined
}

// Truncated is true of every finish reason but STOP, which also follows calls.
func (Codec) Truncated(reply rawjson.Object) bool {
	reason := candidateOf(unwrap(reply)).Text("finishReason")
	return reason != "" && reason != "STOP"
}

// UsageOnly drops the candidates and any envelope.
func (Codec) UsageOnly(reply rawjson.Object) rawjson.Object { return unwrap(reply).Only(usageKey) }

// A sieve takes the hidden calls out of one round.
type sieve struct {
	hid, called   bool // whether there was a hidden call, and one that is shown
	lostSignature bool
}

// sift gives the parts that the client may see. If the round's only signature went
// with a hidden call, the first call that is left gets the stand-in, so that the
// client's history is valid without us.
func (v *sieve) sift(s *codec.Stream, parts []rawjson.Object) (shown []rawjson.Object) {
	for _, part := range parts {
		if isCall(part) && s.Hides(child(part, "functionCall").Get("name")) {
			v.hid, v.lostSignature = true, v.lostSignature || isSigned(part)
			continue
		}
		shown = append(shown, part)
		if isCall(part) && !v.called {
			v.called = true
			if v.lostSignature {
				signFirstCall(shown)
			}
		}
	}
	return shown
}

// Join gives the last round with the visible parts and the output of all.
func (Codec) Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object {
	var parts []rawjson.Object
	for _, round := range rounds {
		parts = append(parts, new(sieve).sift(s, said(candidateOf(unwrap(round))))...)
	}
	if notice != "" {
		parts = append(parts, textPart(notice))
	}
	last := rounds[len(rounds)-1]
	reply := unwrap(last)
	if usage := child(reply, usageKey); usage.Members != nil {
		for _, round := range rounds[:len(rounds)-1] {
			usage = addOutput(usage, unwrap(round))
		}
		last = rewrap(last, reply.Set(usageKey, usage.Raw))
	}
	if len(parts) == 0 && !slices.ContainsFunc(said(candidateOf(reply)), isCall) {
		return last // such as a blocked prompt, which has no candidate
	}
	return withCandidate(last, saying(candidateOf(reply), parts...))
}

// addOutput adds an earlier round's output to usage. Input stays the last round's:
// a client would take the sum for the size of its history, and compact it.
func addOutput(usage, round rawjson.Object) rawjson.Object {
	for _, key := range outputCounts {
		if n := tokenCount(round, key); n > 0 {
			usage = codec.Increase(codec.Increase(codec.Default(usage, key, []byte("0")), n, key), n, "totalTokenCount")
		}
	}
	return usage
}
