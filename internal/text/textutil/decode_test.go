package textutil

import "testing"

func TestDecodeFollowsTheMarkAndKeepsOtherBytes(t *testing.T) {
	for saved, want := range map[string]string{
		"":                           "",
		"a":                          "a",
		"\xef\xbb":                   "\xef\xbb",
		"a\xff\ufeff":                "a\xff\ufeff",
		"\ufeffa\xff":                "a\xff",
		"\xff\xfea\x00=\xd8\x00\xde": "a😀",
		"\xfe\xff\x00a\xd8=\x00b":    "a\ufffdb",
		"\xff\xfea\x00b":             "a\ufffd",
	} {
		if got := string(Decode([]byte(saved))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", saved, got, want)
		}
	}
}
