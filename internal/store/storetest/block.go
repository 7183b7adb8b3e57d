package storetest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Many gives enough different texts for a store to pack them in blocks.
func Many(topic string) []string {
	texts := make([]string, 40)
	for i := range texts {
		texts[i] = fmt.Sprintf("this is message %d about %s", i, topic)
	}
	return texts
}

// isSound also fails if a block holds bytes that no row leads to.
func (f fixture) isSound() {
	f.Helper()
	report, err := f.store.Check(f.Context())
	f.ok(err)
	if len(report.Damage) > 0 {
		f.Errorf("got damage %v, want none", report.Damage)
	}
}

// The second session reads the first's blocks out of order, and more of them
// than a reader keeps at hand.
func manyBlocksRoundTrip(f fixture) {
	texts := Many("blocks")
	for i := range texts {
		texts[i] += strings.Repeat(" ", 40_000+i)
	}
	first := f.say("s", texts...)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(texts), reflect.Swapper(texts))
	second := f.say("shuffled", texts...)
	if !reflect.DeepEqual(f.entries("", "s"), first) || !reflect.DeepEqual(f.entries("", "shuffled"), second) {
		f.Error("the entries came back changed")
	}
	f.isSound()
}

func erasureSparesNeighbours(f fixture) {
	log := func(id string, texts ...string) store.Log {
		return store.Log{Session: transcript.Session{ID: id}, Entries: Chain(id, Messages(texts...)...)}
	}
	const at = 20
	first, second := log("s", slices.Insert(Many("s"), at, private)...), log("other", append(Many("other"), Many("s")[0])...)
	// The third log repeats a part of the first, whose envelopes must not be stored twice.
	_, err := f.store.Import(f.Context(), "", []store.Log{{Session: first.Session, Entries: first.Entries[:at+1]}, second, first}, nil)
	f.ok(err)
	f.isSound()
	f.equal("a session in blocks", f.entries("", "s"), first.Entries)

	_, err = f.store.PurgeEvent(f.Context(), "", first.Entries[at].Events[0].Ref)
	f.ok(err)
	f.isSound()
	f.lacksErased("s")
	f.equal("the other entries", slices.Delete(f.entries("", "s"), at, at+1), slices.Delete(first.Entries, at, at+1))

	_, err = f.store.PurgeSession(f.Context(), "", "s")
	f.ok(err)
	f.isSound()
	f.equal("the session that shared a block and a text", f.entries("", "other"), second.Entries)

	// The numbers of the blocks that went are used again.
	_, err = f.store.PurgeSession(f.Context(), "", "other")
	f.ok(err)
	later := f.say("later", Many("later")...)
	f.isSound()
	f.equal("a later session", f.entries("", "later"), later)
}
