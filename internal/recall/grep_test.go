package recall

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func longLine(items int) string {
	var b strings.Builder
	for i := range items {
		fmt.Fprintf(&b, `{"id":%d,"name":"item %d","state":"ready"},`, i, i)
	}
	return b.String()
}

// Each of these would run into the bound if package regexp were given it whole.
func TestAPatternThatAsksForContextIsAnswered(t *testing.T) {
	r := newReader(t)
	ref := addResult(t, r, longLine(10_000))
	for _, expr := range []string{
		`.{0,500}item 9900.{0,500}`, `.{500}item 9900.{500}`, `(.{0,500})(item 9900)(.{0,500})`, `[\s\S]{1,900}item 9900.{0,500}`,
	} {
		page, err := r.Read(t.Context(), ReadRequest{Ref: ref, Pattern: expr})
		if err != nil || !strings.Contains(page.Text, "item 9891") || !strings.Contains(page.Text, "item 9909") || page.NextCursor != "" {
			t.Errorf("%s: got %.300q and %v, want one page with the match and 500 characters on each side", expr, page.Text, err)
		}
	}
}

// endsAfter is a context that is cancelled once it has been asked so many times.
type endsAfter struct {
	context.Context
	checks int
}

func (c *endsAfter) Err() error {
	c.checks--
	if c.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestACostlyPatternStops(t *testing.T) {
	line := longLine(50_000)
	p, err := compilePattern(`(..?){1,900}item 49999`)
	if err != nil {
		t.Fatal(err)
	}
	if p.matches(&endsAfter{t.Context(), 3}, line) {
		t.Error("the search reached the end of the line after it was cancelled")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := grep(ctx, line, 1, p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
	if _, _, err := grep(t.Context(), line, 1, p); !errors.Is(err, errSlowPattern) {
		t.Errorf("got %v, want %v", err, errSlowPattern)
	}
	if _, err := compilePattern(strings.Repeat(`(.?){1000}`, 20)); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v for a huge program, want %v", err, ErrInvalid)
	}
}

func TestPatternsMatchTheLinesThatRegexpDoes(t *testing.T) {
	pieces := []string{".{0,3}", ".{2}", `\w+`, "[ab]*", "[^a]{1,2}", "(.*)", "a", "b", "é", " ", "^", "$", `\b`, `\B`, "|", "(?i)A", "(a|bb)", "x?"}
	letters := []string{"a", "b", " ", "é", "\xff"}
	rng := rand.New(rand.NewPCG(1, 2))
	join := func(from []string, most int) (s string) {
		for range rng.IntN(most + 1) {
			s += from[rng.IntN(len(from))]
		}
		return s
	}
	for range 3000 {
		expr, line := join(pieces, 4), join(letters, 7)
		p, err := compilePattern(expr)
		if err != nil {
			t.Fatal(err)
		}
		_, _, found := p.find(t.Context(), line, 0)
		if want := regexp.MustCompile(expr).MatchString(line); found != want || p.matches(t.Context(), line) != want {
			t.Fatalf("%s on %q: got %t, want %t", expr, line, found, want)
		}
	}
}

func TestAnAlteredCopySaysSoAndTheOwnerCanHaveTheBytes(t *testing.T) {
	r := newReader(t)
	for _, c := range []struct {
		text         string
		raw, altered bool
	}{{"use " + secret, false, true}, {"use " + secret, true, false}, {"use [redacted:token]", false, false}} {
		page, err := r.Read(t.Context(), ReadRequest{Ref: addResult(t, r, c.text), Raw: c.raw})
		if err != nil || strings.Contains(page.Heading(), "do not write") != c.altered || (page.Text != c.text) != c.altered {
			t.Errorf("%+v: got %q under %q, and %v", c, page.Text, page.Heading(), err)
		}
	}
}
