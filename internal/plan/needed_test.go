package plan_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

func TestTheNeededRecordsGiveTheSamePlan(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, _, _ plan.Plan) {
		n := len(c.path.Entries())
		path, records, call := c.path, slices.Clone(c.records), c.call
		if n%2 == 0 { // a rewind
			path = c.path.Fork(n * 2 / 3)
			call.Sent = len(path.Entries())
		}
		if n%3 == 0 { // an erasure, before the latest records or after them all
			call.Erasures, call.Thinking = 1, transcript.BoundThinking
			for i := range max(0, len(records)-n%5) {
				records[i].Detail.Void = records[i].Kind == transcript.FoldRecord || i%4 == 0
			}
		}
		erased, whole := plan.Needed(path, records)
		for i := range erased {
			erased[i] = erased[i].Outline()
		}
		want, _ := plan.Next(path, records, c.settings, call)
		if got, _ := plan.Next(path, append(erased, whole...), c.settings, call); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", texts(got.View), texts(want.View))
		}
	})
}
