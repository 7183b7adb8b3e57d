package index

import "strings"

// The glossary ranks names by a logistic model of whether the agent will type
// one before it next sees it. TestFit fits the weights, which are in weights.go.

// The features of a name's history.
const (
	fBias        = iota
	fAge         // replies since it was last seen
	fNamesSince  // names that have gone by since
	fLifetime    // replies from its first sighting to its last
	fEvents      // events that had it
	fUses        // times that it stood in them
	fWritten     // calls that had it
	fEverWritten // any did
	fWrittenAge  // its age, if so
	fCrowd       // names in the event that last had it
	fPosition    // how far down that event it stood
	fNeighbours  // the names beside it were lately written
	fDrawnOn     // much of a result that had it was
	fFileHeat    // its file was lately read or changed
	fOwnHeat     // it names such a file
	fSaid        // its words were lately said
	fTyped       // or typed in calls
	fLeastTyped  // even the least of them
	fSpread      // its words are in many names
	fLeastSpread // even the rarest
	fVoice       // recent sightings, one feature for each voice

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
