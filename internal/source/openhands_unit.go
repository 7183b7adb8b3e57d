package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/text/textutil"
)

// eventFile matches the SDK's event-00012-UUID.json and the classic 12.json.
var eventFile = textutil.Pattern(`^(?:event-(\d+)-[\w-]+|(\d+))\.json$`)

const openHandsState = "base_state.json"

// openHandsUnit finds the conversation that has file as an event, or as its state.
func openHandsUnit(file string) (Unit, bool) {
	folder, name := filepath.Dir(file), filepath.Base(file)
	if name == openHandsState {
		folder = filepath.Join(folder, "events")
	} else if filepath.Base(folder) == "event_cache" { // pages that repeat the events
		folder = filepath.Join(folder, "..", "events")
	} else if m := eventFile().FindStringSubmatch(name); m == nil || m[1] == "" && !isClassicEvent(peek(file)) {
		return Unit{}, false
	}
	u, numbers := Unit{Path: folder}, map[string]int{}
	for _, event := range filesIn(folder, ".json") {
		if m := eventFile().FindStringSubmatch(filepath.Base(event)); m != nil {
			numbers[event], _ = strconv.Atoi(m[1] + m[2])
			u.Files = append(u.Files, event)
		}
	}
	slices.SortStableFunc(u.Files, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	if filepath.Base(folder) == "events" {
		u.Path = filepath.Dir(folder)
		// The state is rewritten at every step, so it goes last.
		if state := filepath.Join(u.Path, openHandsState); exists(state) {
			u.Files = append(u.Files, state)
		}
	}
	return u, len(numbers) > 0
}
