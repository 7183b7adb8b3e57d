package engine_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const marker = "turns omitted]"

func TestLowUsageStretchesAViewAndMadeUpUsageDoesNot(t *testing.T) {
	e := open(t, newStorePath(t))
	callsBeforeFold := func(session string, usage func(body []byte) int) int {
		for calls := 1; ; calls++ {
			x := begin(t, e, session, calls, roomy)
			body := x.Body(t.Context())
			x.Settle()
			if usage(body) > roomy.Settings.Budget {
				t.Fatalf("%s: the provider counts %d tokens, which is over the budget", session, usage(body))
			}
			if bytes.Contains(body, []byte(marker)) {
				return calls
			}
			x.Receive(t.Context(), wire.Round{Reply: wire.Reply{Usage: transcript.Usage{Input: usage(body)}}})
		}
	}
	silent := callsBeforeFold("silent", func([]byte) int { return 0 })
	madeUp := callsBeforeFold("made up", func([]byte) int { return 1000 })
	low := callsBeforeFold("low", func(body []byte) int {
		return tokens.Estimate(strings.ReplaceAll(string(body), `\r\n`, "\r\n")) * 6 / 10
	})
	if madeUp != silent || low <= silent {
		t.Errorf("folded after %d calls without usage, %d with made-up usage and %d with low usage; want only the last to be later", silent, madeUp, low)
	}
}

func TestAnIdleSessionFoldsEarly(t *testing.T) {
	e := open(t, newStorePath(t))
	calls := 1
	for !bytes.Contains(begin(t, e, "probe", calls, roomy).Body(t.Context()), []byte(marker)) {
		calls++
	}
	for lifetime, want := range map[time.Duration]bool{0: false, time.Nanosecond: true} {
		o := roomy
		o.Settings.CacheLifetime = lifetime
		x := begin(t, e, lifetime.String(), calls-2, o)
		x.Body(t.Context())
		x.Receive(t.Context(), wire.Round{})
		time.Sleep(20 * time.Millisecond) // some clocks are that coarse
		x = begin(t, e, lifetime.String(), calls-1, o)
		if got := bytes.Contains(x.Body(t.Context()), []byte("cause: cache lapsed")); got != want {
			t.Errorf("lifetime %v: folded early is %v, want %v", lifetime, got, want)
		}
		x.Settle()
	}
}
