package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// hiddenTurns gives the turns that led to the reply after anchor, or nil.
func (p *past) hiddenTurns(api transcript.API, anchor transcript.ID, reply []*transcript.Entry) []*transcript.Entry {
	record := p.hiddenRecord(anchor, func() string {
		var f fingerprint
		for _, e := range reply {
			f.add(api, e.Events...)
		}
		return f.sum()
	})
	if record == nil || record.Detail.Void {
		return nil
	}
	var turns []*transcript.Entry
	for _, message := range rawjson.AsArray([]byte(record.Text)) {
		e, err := wire.Decode(api, message)
		if err != nil {
			return nil
		}
		turns = append(turns, e)
	}
	return turns
}

// hiddenRecord finds a reply's record by its fingerprint, which few replies need
// worked out. Of several tries that looked the same, it takes the latest.
func (p *past) hiddenRecord(anchor transcript.ID, sum func() string) *transcript.Record {
	for i := len(p.records) - 1; i >= 0; i-- {
		if r := &p.records[i]; r.Anchor == anchor && r.Kind == transcript.HiddenRecord && strings.HasPrefix(r.Key, sum()) {
			return r
		}
	}
	return nil
}

// fingerprint knows a reply again after a client has had it. Clients alter
// arguments, white space and the breaks between blocks, but keep a call's key.
type fingerprint struct{ calls, text string }

func (f *fingerprint) add(api transcript.API, events ...transcript.Event) {
	for _, ev := range events {
		switch ev.Kind {
		case transcript.Call:
			f.calls += wire.CallKey(api, &ev) + "\x00"
		case transcript.Message:
			f.text += strings.Join(strings.Fields(ev.Text), "")
		}
	}
}

func (f *fingerprint) sum() string {
	sum := sha256.Sum256([]byte(cmp.Or(f.calls, f.text)))
	return fmt.Sprintf("%x", sum[:12])
}
