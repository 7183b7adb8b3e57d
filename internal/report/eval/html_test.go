package eval

import (
	"regexp"
	"strings"
	"testing"
)

func TestPageIsSelfContainedAndKeepsNamesAsText(t *testing.T) {
	long := make([]int, 50_000)
	r := &Report{Budget: 100, Policies: []Figures{{Policy: Full, Cost: 1}, {Policy: Index}}, Sessions: []Trace{
		{Name: `"><script>x`, Tokens: map[Policy][]int{Full: {7}, Index: {7}}},
		{Name: "long", Tokens: map[Policy][]int{Full: long, Index: long}},
		{Name: "empty"},
	}}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	got := page.String()
	if bad := regexp.MustCompile(`<script|https?:|src=|href=|url\(|NaN|Inf\b|Zgotmpl`).FindString(got); bad != "" {
		t.Errorf("the page holds %q", bad)
	}
	if !strings.Contains(got, "&lt;script&gt;x") || strings.Count(got, "<svg") != 4 || len(got) > 40_000 {
		t.Errorf("got %d charts in %d bytes, want 4 in under 40,000 and the name as text", strings.Count(got, "<svg"), len(got))
	}
}
