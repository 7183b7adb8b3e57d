package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/secrets"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// eachWay redacts a form under every decoration, as text and as part of a
// document, until check reports a fault.
func eachWay(t *testing.T, form secrets.Form, check func(in, out string) bool) {
	t.Helper()
	for _, d := range secrets.Decorations {
		in := d.Apply(form.Text)
		document := in
		if !json.Valid([]byte(in)) {
			document = quoted(in)
		}
		asText, asJSON := Text(in), JSON([]byte(document))
		if !check(in, asText) || Text(asText) != asText {
			t.Errorf("%s: %q became %q", d.Name, in, asText)
			return
		}
		if !check(document, string(asJSON)) || !json.Valid(asJSON) {
			t.Errorf("%s, as JSON: %s became %s", d.Name, document, asJSON)
			return
		}
	}
}

func TestNoDecorationHidesASecret(t *testing.T) {
	for seed := range uint64(testenv.Scale(1, 10)) {
		for _, form := range secrets.Forms(seed) {
			eachWay(t, form, func(in, out string) bool {
				for _, piece := range form.Pieces {
					if strings.Contains(out, piece[:6]) || strings.Contains(out, piece[len(piece)-6:]) {
						return false
					}
				}
				return strings.Count(in, "\n") == strings.Count(out, "\n")
			})
		}
	}
}

func TestNoDecorationDamagesALookAlike(t *testing.T) {
	for seed := range uint64(testenv.Scale(1, 10)) {
		for _, form := range secrets.LookAlikes(seed) {
			eachWay(t, form, func(in, out string) bool { return in == out })
		}
	}
}

func TestAnyEvenMarginIsSeenThrough(t *testing.T) {
	for _, margin := range []string{"Line 12: ", "// ", "< ", "[app] ", "2026-01-02T03:04:05Z ", `C:\my app\pod.yaml:12:`, "a1b2c3d4 (me 2026-01-02 12) "} {
		for _, text := range []string{"- name: DB_PASSWORD\n  value: hunter", "db:\n  password: hunter"} {
			in := margin + strings.ReplaceAll(text, "\n", "\n"+margin)
			if got, want := Text(in), strings.Replace(in, "hunter", "[redacted:password]", 1); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestAKnownSecretIsFoundOutOfItsPlace(t *testing.T) {
	var k Known
	k.Learn("API_KEY_MAPS=" + random + "\nPOSTGRES_PASSWORD=postgres")
	if got, want := k.Replace("names: "+random+", postgres"), "names: [redacted:secret], postgres"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
