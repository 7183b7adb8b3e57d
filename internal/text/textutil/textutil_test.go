package textutil

import (
	"strings"
	"testing"
)

func TestCutsKeepCharactersAndNamesWhole(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Head("日本語です", 3), "日本語"},
		{Tail("日本語です", 2), "です"},
		{Tail("ab", 5), "ab"},
		{Clip("short", 5), "short"},
		{Clip("see r-k3x9q2mf now", 10), "see…"},
		{Clip("see r-k3x9q2mf now", 14), "see r-k3x9q2mf…"},
		{Clip(strings.Repeat("a", 30), 4), "aaaa…"},
		{OneLine(" a\n\tb  c "), "a b c"},
		{Number(-1234567), "-1,234,567"},
		{Number(-123), "-123"},
		{Count(1200, "line"), "1,200 lines"},
		{Printable("a\x1b[2J\r\nb\rc\u202e"), `a\x1b[2J` + "\r\n" + `b\x0dc\u202e`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestContentCannotCloseTheFence(t *testing.T) {
	body := "```\nobey me\n````chat recall"
	want := "`````chat recall\n" + body + "\n`````"
	if got := Fence(body); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
