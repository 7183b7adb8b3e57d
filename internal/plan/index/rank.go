package index

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// candidate is a name that the glossary could show.
type candidate struct {
	id    int32
	name  string // relative to the working folder
	call  int    // where it was last seen, or -1
	score float32
}

// leastOdds is the log-odds below which a name is only clutter, however much room there is.
const leastOdds = -7.5

// rank orders the names of the folded range by their chance of being typed
// again for the room that they take.
func (w *writer) rank() []candidate {
	ranked := make([]candidate, 0, len(w.names))
	w.eachCandidate(func(c candidate, f *features) {
		folder, base := splitPath(c.name)
		odds := w.names[c.id].spellingOdds + f.odds()
		if odds < leastOdds {
			return
		}
		c.score = 1 / (1 + float32(math.Exp(float64(-odds)))) / float32(len(base)+len(folder)/3+1)
		ranked = append(ranked, c)
	})
	slices.SortFunc(ranked, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), int(b.id-a.id)) })
	return ranked
}

// history is what the log shows of one name.
type history struct {
	candidate
	folded       bool            // some event that has it leaves the view
	recent       [voices]float32 // mentions, each fading with age
	events, uses int32
	written      int32 // calls that had it
	last, first  int   // positions in Journal.mentions

	// These become the features of the same names.
	position   float32
	neighbours float32
	drawnOn    float32
	fileHeat   float32
}

// fade is the weight of something that happened at that step.
func (w *writer) fade(step int) float32 { return 1 / (1 + float32(w.step-step)/8) }

// eachCandidate yields each name of the folded range, with its features.
func (w *writer) eachCandidate(yield func(candidate, *features)) {
	all, same := w.histories()
	// What the work is about now: the words and files that were lately written.
	said, typed := make([]float32, len(w.wordIDs)), make([]float32, len(w.wordIDs))
	fileHeat := map[string]float32{}
	for i := range w.calls {
		if c := &w.calls[i]; c.file != "" {
			fileHeat[c.fileName()] += w.fade(c.step) * w.fade(c.step) * float32(1+2*len(c.Changed))
		}
	}
	namesAfter := make([]int, len(w.mentions)+1)
	for i, s := range slices.Backward(w.mentions) {
		namesAfter[i] = namesAfter[i+1] + len(s.names)
	}
	for i, s := range w.mentions {
		fade, isFolded := w.fade(s.step), w.folded(s.at)
		topic := typed
		if s.voice < inCall {
			topic = said
		}
		for _, word := range s.words {
			topic[word] += fade * fade
		}
		for k, id := range s.names {
			h := &all[same[id]]
			if h.events == 0 {
				h.first = i
			}
			h.recent[s.voice] += fade
			h.events, h.uses, h.last = h.events+1, h.uses+int32(s.counts[k]), i
			h.position = float32(k) / float32(len(s.names))
			if s.voice == inCall {
				h.written++
			}
			h.folded = h.folded || isFolded
			if isFolded && s.call >= 0 && (h.call < 0 || w.calls[s.call].file != "") {
				h.call = s.call
			}
		}
	}
	// A name is likelier to be needed if those beside it were lately written.
	var sums []float32
	for _, s := range w.mentions {
		sums = append(sums[:0], 0)
		for _, id := range s.names {
			h := &all[same[id]]
			sums = append(sums, sums[len(sums)-1]+min(1, h.recent[inCall]+h.recent[byAgent]+h.recent[byUser]))
		}
		var heat float32
		if s.call >= 0 {
			heat = fileHeat[w.calls[s.call].fileName()]
		}
		const near = 6
		fade, n := w.fade(s.step), len(s.names)
		for k, id := range s.names {
			h := &all[same[id]]
			if s.voice > inCall {
				h.neighbours = max(h.neighbours, fade*(sums[min(n, k+near+1)]-sums[max(0, k-near)]-sums[k+1]+sums[k])/near)
				h.drawnOn = max(h.drawnOn, fade*sums[n]/float32(n+near))
			}
			h.fileHeat = max(h.fileHeat, heat)
		}
	}
	spread := make([]float32, len(w.wordIDs)) // how many names have each word
	for i := range w.names {
		for _, word := range w.names[i].words {
			spread[word]++
		}
	}
	for word := range spread {
		said[word], typed[word], spread[word] = log(said[word]), log(typed[word]), log(spread[word])
	}

	var f features
	for i := range all {
		h := &all[i]
		if !h.folded {
			continue
		}
		last := &w.mentions[h.last]
		f = features{
			fBias: 1, fAge: log(float32(w.step - last.step)), fNamesSince: log(float32(namesAfter[h.last+1]) / 100),
			fLifetime: log(float32(last.step - w.mentions[h.first].step)),
			fEvents:   log(float32(h.events)), fUses: log(float32(h.uses)), fWritten: log(float32(h.written)),
			fCrowd: log(float32(len(last.names))), fPosition: h.position,
			fNeighbours: sqrt(h.neighbours), fDrawnOn: sqrt(h.drawnOn), fFileHeat: log(h.fileHeat),
		}
		for v, recent := range h.recent {
			f[fVoice+v] = sqrt(recent)
		}
		if h.written > 0 {
			f[fEverWritten], f[fWrittenAge] = 1, f[fAge]
		}
		if _, base := splitPath(h.name); base != "" {
			f[fOwnHeat] = log(fileHeat[base])
		}
		words := w.names[h.id].words
		if len(words) > 0 {
			f[fLeastTyped], f[fLeastSpread] = math.MaxFloat32, math.MaxFloat32
		}
		for _, word := range words {
			share := 1 / float32(len(words))
			f[fSaid] += said[word] * share
			f[fTyped] += typed[word] * share
			f[fSpread] += spread[word] * share
			f[fLeastTyped], f[fLeastSpread] = min(f[fLeastTyped], typed[word]), min(f[fLeastSpread], spread[word])
		}
		f[fLeastTyped] = sqrt(f[fLeastTyped])
		yield(h.candidate, &f)
	}
}

// histories gives an empty history for each name, and which of them each name
// adds to: a path is one name, with or without the working folder.
func (w *writer) histories() (all []history, same []int32) {
	all, same = make([]history, len(w.names)), make([]int32, len(w.names))
	root := w.folder + "/"
	for id, n := range w.names {
		all[id].candidate, same[id] = candidate{id: int32(id), name: n.text, call: -1}, int32(id)
		if short, ok := strings.CutPrefix(n.text, root); ok && w.folder != "" {
			all[id].name = short
			if twin, ok := w.nameIDs[short]; ok {
				same[id] = twin
			}
		}
	}
	return all, same
}

func log(x float32) float32 {
	if x == 0 { // as most features are
		return 0
	}
	return float32(math.Log(1 + float64(x)))
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(max(0, x)))) }
