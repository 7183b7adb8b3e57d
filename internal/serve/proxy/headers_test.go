package proxy_test

import (
	"strconv"
	"testing"
)

func TestAReplySaysWhatBecameOfItsRequest(t *testing.T) {
	a := newRig(t, "chat", true).agent("s").untilFold()
	resp, err := a.post(t.Context(), a.path(), a.body())
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	h := resp.Header
	if saved, _ := strconv.Atoi(h.Get("X-Unelide-Saved-Tokens")); h.Get("X-Unelide-Session") != "s" || h.Get("X-Unelide-Window") != "3" || saved < 1_000 {
		t.Errorf("got the headers %v, want session s, window 3 and a saving", h)
	}
}

func TestAReplyAfterAHiddenRoundSaysSoToo(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(calls("", searchCall("walrus")), says("Done."))
		if h := a.try().header; h.Get("X-Unelide-Session") != "s" || h.Get("X-Unelide-Window") != "1" {
			t.Errorf("got the headers %v, want session s and window 1", h)
		}
	})
}
