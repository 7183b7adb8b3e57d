package gemini

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// A thought signature is a member of a part, and is valid only there. Since Gemini 3,
// the first call of each reply to the user's latest words must have one.
const (
	signatureKey = "thoughtSignature"

	// standIn is Google's value for a call that has no signature of its own:
	// "skip_thought_signature_validator", in base64 so that every SDK can decode it.
	standIn = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
)

func isSigned(part rawjson.Object) bool { return rawjson.Unquote(get(part, signatureKey)) != "" }

// isOld reports whether a model comes from before Gemini 3.
func isOld(model string) bool {
	return strings.HasPrefix(model, "gemini-1") || strings.HasPrefix(model, "gemini-2") || strings.HasPrefix(model, "gemma")
}

// signFirstCall gives the stand-in to the first call among parts if it has no
// signature, and reports whether it did.
func signFirstCall(parts []rawjson.Object) bool {
	i := slices.IndexFunc(parts, isCall)
	if i < 0 || isSigned(parts[i]) {
		return false
	}
	parts[i] = parts[i].SetText(spelled(parts[i], signatureKey), standIn)
	return true
}

// signOpenLoop signs the replies since the user last spoke. A fold can bring
// older ones among them, by leaving out what the user said.
func signOpenLoop(messages [][]byte) {
	for i, raw := range slices.Backward(messages) {
		if raw == nil {
			continue
		}
		content := rawjson.AsObject(raw)
		parts := partsOf(content)
		if !isModel(content) && !slices.ContainsFunc(parts, isResponse) {
			return
		}
		if signFirstCall(parts) {
			messages[i] = withParts(content, parts).Raw
		}
	}
}
