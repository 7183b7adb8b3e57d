package unelide

import (
	"reflect"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
)

func TestOptionsBecomeSettings(t *testing.T) {
	for _, tc := range []struct {
		options Options
		want    plan.Settings
	}{
		{Options{}, plan.Settings{Budget: 100_000, Mode: plan.Index, KeepFirst: 1}},
		{
			Options{Budget: 9, Mode: ModeNotes, KeepFirst: 2, MaxMessages: 3, SpillChars: map[string]int{"*": 4}, PreviewChars: 5},
			plan.Settings{Budget: 9, Mode: plan.Notes, KeepFirst: 2, MaxMessages: 3, Spill: plan.Spill{Tools: map[string]int{}, Chars: 4, Preview: 5}},
		},
		{
			Options{Mode: ModeIndex, KeepFirst: Off, MaxMessages: Off, SpillChars: map[string]int{"*": Off}, PreviewChars: Off},
			plan.Settings{Budget: 100_000, Mode: plan.Index, Spill: plan.Spill{Tools: map[string]int{}, Chars: plan.Off, Preview: plan.Off}},
		},
	} {
		if got, err := tc.options.settings(); err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%+v: got %+v, %v, want %+v", tc.options, got, err, tc.want)
		}
	}
}

func TestToolLimitsApplyUnderAnyNameOfTheTool(t *testing.T) {
	s, err := Options{SpillChars: map[string]int{"*": 100, "Bash": 7, "fetchPage": Off}}.settings()
	if err != nil {
		t.Fatal(err)
	}
	for tool, want := range map[string]int{"Bash": 7, "shell": 7, "fetchPage": plan.Off, "other": 100} {
		if got := s.Spill.Limit(tool, 1); got != want {
			t.Errorf("%s: got the limit %d, want %d", tool, got, want)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]Options{
		"budget":             {Budget: Off},
		`mode "brief"`:       {Mode: "brief"},
		"Evidence":           {Evidence: &Scope{Agent: "a"}},
		"KeepFirst":          {KeepFirst: -2},
		"MaxMessages":        {MaxMessages: -2},
		"SpillChars":         {SpillChars: map[string]int{"*": -2}},
		"PreviewChars":       {PreviewChars: -2},
		`SpillChars["grep"]`: {SpillChars: map[string]int{"grep": -2}},
		"same tool":          {SpillChars: map[string]int{"Bash": 1, "shell": 2}},
	} {
		if _, err := options.settings(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one that names %s", err, want)
		}
	}
}
