package doctor

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestStandingItemsWithoutRoomAreReported(t *testing.T) {
	if found := append(standingFindings(nil), standingFindings(&transcript.Fold{})...); len(found) > 0 {
		t.Errorf("got %v, want no finding where all had room", found)
	}
	found := standingFindings(&transcript.Fold{Unshown: []transcript.Ref{"r-aaaaaaaa", "r-bbbbbbbb"}})
	if len(found) != 1 || !strings.Contains(found[0].Text, "r-aaaaaaaa, r-bbbbbbbb") {
		t.Errorf("got %v, want one finding with both refs", found)
	}
}
