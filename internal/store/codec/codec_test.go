package codec

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

const sample = "say \"hi\"\\\n\t\x01\x7f <é😀\u2028—> \xff"

// The stored form of each style is fixed for good.
var written = [styles]string{
	verbatim: sample,
	minimal:  `say \"hi\"\\\n\t\u0001` + "\x7f <é😀\u2028—> \xff",
	htmlSafe: `say \"hi\"\\\n\t\u0001` + "\x7f" + ` \u003cé😀\u2028—\u003e ` + "\xff",
	ascii:    `say \"hi\"\\\n\t\u0001\u007f <\u00e9\ud83d\ude00\u2028\u2014> ` + "\xff",
}

func entry(raw, text string) *transcript.Entry {
	return &transcript.Entry{Raw: []byte(raw), Events: []transcript.Event{{Text: text}}}
}

func TestEnvelopeLeavesOutTextInEveryStyle(t *testing.T) {
	for s, text := range written {
		e := entry("["+text+","+text+"]", sample)
		want := []byte{byte(len(e.Raw)), 0, 0, 2, 1, 0, byte(s), 1, 0, byte(s), '[', ',', ']'}
		if len(e.Raw) >= 128 {
			want = append([]byte{byte(len(e.Raw)) | 0x80, 1}, want[1:]...)
		}
		if got := Envelope(e); !bytes.Equal(got, want) {
			t.Errorf("style %d: got %q, want %q", s, got, want)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	packed := Pack([]byte(strings.Repeat(sample, 20)))
	packed[len(packed)/2] ^= 1
	_, flipped := Unpack(packed)
	otherText := Restore(entry("", "short"), Envelope(entry(sample, sample)))
	if !errors.Is(flipped, ErrDamaged) || !errors.Is(otherText, ErrDamaged) {
		t.Errorf("got %v and %v, want %v", flipped, otherText, ErrDamaged)
	}
}

func FuzzEnvelope(f *testing.F) {
	for _, text := range written {
		f.Add(`{"a":"`+text+`"}`, sample, `"a"`)
	}
	f.Add("", "", "apart")
	f.Fuzz(func(t *testing.T, raw, text, wire string) {
		want, got := entry(raw, text), entry("", text)
		want.Wire = []byte(wire)
		if err := Restore(got, Envelope(want)); err != nil || string(got.Raw) != raw || string(got.Wire) != wire {
			t.Errorf("got %q, %q and error %v, want %q and %q", got.Raw, got.Wire, err, raw, wire)
		}
		if err := Restore(got, []byte(raw)); err != nil && !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v for random bytes, want %v", err, ErrDamaged)
		}
	})
}
