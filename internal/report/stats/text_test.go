package stats

import (
	"slices"
	"testing"
)

func TestASmallLossIsStillShownAsALoss(t *testing.T) {
	row := Row{SavedTokens: -227, SavedShare: -0.004, Dollars: new(0.34), SavedDollars: new(-0.001)}
	for _, want := range []string{"lost 227", "<1% more", "$0.34", "lost <$0.01"} {
		if got := row.Cells(); !slices.Contains(got, want) {
			t.Errorf("got %q, want %q among them", got, want)
		}
	}
}
