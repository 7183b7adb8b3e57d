package recall

import (
	"errors"
	"testing"
	"time"
)

func TestPeriodsAreLocalAndDaysAreWhole(t *testing.T) {
	now := time.Date(2026, 3, 10, 1, 30, 0, 0, time.FixedZone("east", 2*3600))
	for text, want := range map[string]string{
		"yesterday": "03-08 22:00 to 03-09 22:00", "2026-03-01": "02-28 22:00 to 03-01 22:00",
		"7d": "03-02 23:30 to 03-02 23:30", "2026-03-01T10:00:00Z": "03-01 10:00 to 03-01 10:00",
		"": "", "7": "", "-7d": "", "6m": "", "0001-01-01": "", "99999999999w": "", "2026-02-30": "",
	} {
		start, end, err := parsePeriod("since", &text, now)
		got := start.UTC().Format("01-02 15:04") + " to " + end.UTC().Format("01-02 15:04")
		if errors.Is(err, ErrInvalid) {
			got = ""
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func FuzzPeriod(f *testing.F) {
	f.Add("7d")
	f.Add("2026-03-01 10:00")
	f.Fuzz(func(t *testing.T, text string) {
		if start, end, err := parsePeriod("since", &text, time.Now()); err == nil && (start.IsZero() || end.Before(start)) {
			t.Errorf("%q runs from %v to %v", text, start, end)
		}
	})
}
