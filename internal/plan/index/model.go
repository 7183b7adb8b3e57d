package index

import "strings"

// The glossary ranks names by a logistic model of whether the agent will type
// one before it next sees it. TestFit fits the weights, which are in weights.go.

// The features of a name's history.
const (
	fBias        = iota
	fAge         // replies since it was last seen
	fNamesSince  // other names seen since then
	fLifetime    // replies from its first mention to its last
	fEvents      // events that had it
	fUses        // times that it stood in them
	fWritten     // calls that had it
	fEverWritten // 1 if some call had it
	fWrittenAge  // fAge if some call had it
	fCrowd       // names in the event that last had it
	fPosition    // how far down that event it stood
	fNeighbours  // how lately the names beside it were written
	fDrawnOn     // how much of a result that had it was lately written
	fFileHeat    // how lately a file that has it was read or changed
	fOwnHeat     // the same, for the file that it names
	fSaid        // how lately its words were said, on average
	fTyped       // how lately its words were typed in calls, on average
	fLeastTyped  // the same, for its least typed word
	fSpread      // how many names share its words, on average
	fLeastSpread // the same, for its rarest word
	fVoice       // recent mentions, one feature for each voice

	historyFeatures = fVoice + int(voices)
)

// The features of its spelling.
const (
	sLength = iota
	sSlash
	sAbsolute
	sURL
	sFlag
	sExtension
	sDot
	sDots
	sHyphen
	sUnderscore
	sCamel
	sCapital
	sShouted
	sDigit
	sHex
	sUUID

	spellingFeatures
)

type (
	features [historyFeatures]float32
	spelled  [spellingFeatures]float32
)

func (f *features) odds() float32 { return dot(f[:], historyWeights[:]) }
func (s spelled) odds() float32   { return dot(s[:], spellingWeights[:]) }

func dot(values, weights []float32) (sum float32) {
	for i, v := range values {
		sum += float32(v * weights[i]) // the conversion keeps every processor's rounding the same
	}
	return sum
}

func spelling(name string) spelled {
	is := func(yes bool) float32 { return float32(count(yes)) }
	_, base := splitPath(name)
	camel := false
	for i := 1; i < len(base); i++ {
		camel = camel || isLower(base[i-1]) && isUpper(base[i])
	}
	hex := strings.Trim(base, "0123456789abcdef-") == ""
	return spelled{
		sLength: log(float32(len(base))), sSlash: is(base != name), sAbsolute: is(name[0] == '/'),
		sURL: is(strings.Contains(name, "://")), sFlag: is(name[0] == '-'), sExtension: is(base != name && isExtension(base)),
		sDot: is(strings.Contains(base, ".")), sDots: is(strings.Count(base, ".") > 1),
		sHyphen: is(strings.Contains(base, "-")), sUnderscore: is(strings.Contains(base, "_")),
		sCamel: is(camel), sCapital: is(isUpper(name[0])), sShouted: is(!hex && strings.ToUpper(base) == base),
		sDigit: is(strings.ContainsAny(base, "0123456789")), sHex: is(hex), sUUID: is(hex && len(base) == 36),
	}
}
