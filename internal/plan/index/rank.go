package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/transcript"
)

// voice is where a name was seen.
type voice uint8

const (
	byUser voice = iota
	byAgent
	inCall
	inFile
	inSearch
	inOutput
	inReport
	inNotice
	voices
)

func resultVoice(class client.Class) voice {
	switch class {
	case client.Read, client.Edit:
		return inFile
	case client.Search:
		return inSearch
	case client.Agent:
		return inReport
	}
	return inOutput
}

// sighting lists the distinct names in one event.
type sighting struct {
	event    transcript.ID
	at, step int
	voice    voice
	call     int // or -1
	names    []int32
}

func (j *Journal) sight(ev *transcript.Event, by voice, call int, texts ...string) {
	var ids []int32
	for _, text := range texts {
		for name := range literals(text) {
			if by > inCall && isMeasurement(name) {
				continue
			}
			id, ok := j.nameIDs[name]
			if !ok {
				id = int32(len(j.names))
				j.names, j.nameIDs[name] = append(j.names, name), id
			}
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 {
		slices.Sort(ids)
		j.sightings = append(j.sightings, sighting{ev.ID, j.read, j.step, by, call, slices.Clone(slices.Compact(ids))})
	}
}

// candidate is a name that the glossary could show.
type candidate struct {
	id    int32
	name  string // relative to the working folder
	call  int    // where it was last seen, or -1
	score float64
}

var voiceWeight = [voices]float64{byUser: 4, byAgent: 4, inCall: 4, inFile: 1, inSearch: 1, inOutput: 1, inReport: 1, inNotice: 1}

// rank orders the names of the folded range by their chance of being needed
// again for the room that they take.
func (w *writer) rank() []candidate {
	// A path counts as one name, with or without the working folder.
	all := make([]candidate, len(w.names))
	same := make([]int32, len(w.names))
	for id, name := range w.names {
		all[id], same[id] = candidate{id: int32(id), name: name, call: -1}, int32(id)
		if short, ok := strings.CutPrefix(name, w.folder+"/"); ok && w.folder != "" {
			all[id].name = short
			if twin, ok := w.nameIDs[short]; ok {
				same[id] = twin
			}
		}
	}
	folded := make([]bool, len(all))
	for _, s := range w.sightings {
		weight := voiceWeight[s.voice] / (1 + float64(w.step-s.step)/15)
		isFolded := w.folded(s.at)
		for _, id := range s.names {
			c := &all[same[id]]
			c.score += weight
			if isFolded {
				folded[c.id] = true
				if s.call >= 0 {
					c.call = s.call
				}
			}
		}
	}
	ranked := slices.DeleteFunc(all, func(c candidate) bool { return !folded[c.id] })
	for i := range ranked {
		_, base := splitPath(ranked[i].name)
		ranked[i].score /= float64(len(base)+len(ranked[i].name))/2 + 8
	}
	slices.SortFunc(ranked, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), int(b.id-a.id)) })
	return ranked
}

// Names lists the names in hidden that are not in shown, the most frequent
// first, within so many bytes.
func Names(hidden, shown string, bytes int) string {
	counts := map[string]int{}
	for name := range literals(shown) {
		counts[name] = -1
	}
	var names []string
	for name := range literals(hidden) {
		if counts[name] >= 0 && !isMeasurement(name) {
			if counts[name]++; counts[name] == 1 {
				names = append(names, name)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return counts[b]*(len(a)+8) - counts[a]*(len(b)+8) })
	n := 0
	for ; n < len(names) && len(names[n]) < bytes; n++ {
		bytes -= len(names[n]) + 1
	}
	return strings.Join(names[:n], " ")
}
