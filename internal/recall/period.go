package recall

import (
	"strconv"
	"strings"
	"time"
)

var ageUnits = map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}

// parsePeriod gives the start and end of a day, or a moment twice, in now's zone.
// A filter that is not given has neither.
func parsePeriod(filter string, given *string, now time.Time) (start, end time.Time, err error) {
	if given == nil {
		return start, end, nil
	}
	text := strings.TrimSpace(*given)
	switch strings.ToLower(text) {
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		t, err := time.ParseInLocation(layout, text, now.Location())
		switch {
		case err != nil || t.Year() <= 1: // the zero time would mean no bound
		case layout == time.DateOnly:
			return t, t.AddDate(0, 0, 1), nil
		default:
			return t, t, nil
		}
	}
	const mostUnits = 10_000 // so that no age overflows
	for suffix, unit := range ageUnits {
		digits, ok := strings.CutSuffix(text, suffix)
		if n, err := strconv.Atoi(digits); ok && err == nil && n >= 0 && n <= mostUnits {
			t := now.Add(-time.Duration(n) * unit)
			return t, t, nil
		}
	}
	return start, end, invalid(filter, "%s is not a date such as 2026-03-01, an age such as 12h, 7d or 2w, today or yesterday", quote(*given))
}
