package cost

import "testing"

func TestAPriceIsFoundThroughDecorationAndNeverGuessed(t *testing.T) {
	own := map[string]Price{"gpt-5": {9, 1}}
	for model, want := range map[string]float64{
		"claude-sonnet-4-5-20250929": 3, "us.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "claude-opus-4-1@20250805": 15,
		"openai/gpt-5.2-codex": 1.75, "gemini-3-pro-preview": 2, "gpt-5-2025-08-07": 9,
		"gpt-5-pro": 0, "claude-opus-9": 0, "": 0,
	} {
		if got, ok := PriceOf(model, own); got.Input != want || ok != (want > 0) {
			t.Errorf("%q costs %v, want %v", model, got.Input, want)
		}
	}
}
