package wire_test

import (
	"testing"
	"time"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func TestCacheLifetimeComesFromTheRequest(t *testing.T) {
	const (
		hour    = `[{"type":"text","text":"x","cache_control":{"type":"ephemeral","ttl":"1h"}}]`
		minutes = `[{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}]`
		plain   = `[{"role":"user","content":"x"}]`
	)
	for _, test := range []struct {
		api     transcript.API
		members string
		want    time.Duration
	}{
		{"anthropic", `"messages":` + plain, 5 * time.Minute},
		{"anthropic", `"messages":[{"role":"user","content":` + hour + `}]`, time.Hour},
		{"anthropic", `"system":` + hour + `,"messages":` + plain, time.Hour},
		{"anthropic", `"system":` + hour + `,"messages":[{"role":"user","content":` + minutes + `}]`, 5 * time.Minute},
		{"anthropic", `"cache_control":{"type":"ephemeral","ttl":"1h"},"messages":` + plain, time.Hour},
		{"chat", `"messages":` + plain, 30 * time.Minute},
		{"chat", `"prompt_cache_retention":"in_memory","messages":` + plain, 10 * time.Minute},
		{"responses", `"prompt_cache_retention":"24h","input":` + plain, 24 * time.Hour},
		{"responses", `"prompt_cache_options":{"ttl":"12h"},"input":` + plain, 12 * time.Hour},
	} {
		r, err := wire.Split(test.api, []byte(`{"model":"m",`+test.members+`}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := r.CacheLifetime(); got != test.want {
			t.Errorf("%s %s: got %v, want %v", test.api, test.members, got, test.want)
		}
	}
}
