package unelide

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestAConverseSessionFoldsAndRecalls(t *testing.T) {
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := Open(ctx, filepath.Join(t.TempDir(), "store.db"))
	check(err)
	defer store.Close()
	s, err := store.Session(ctx, "s", Converse, Options{Budget: 4000})
	check(err)
	add := func(template string, values ...any) {
		t.Helper()
		_, err := s.Append(ctx, fmt.Appendf(nil, template, values...))
		check(err)
	}
	view := func() string {
		t.Helper()
		v, err := s.View(ctx, nil)
		check(err)
		check(fakeprovider.Check("converse", v.Body))
		return string(v.Body)
	}
	const reply = `{"output":{"message":{"role":"assistant","content":[{"toolUse":{"toolUseId":"c%d","name":%q,"input":%s}}]}},"stopReason":"tool_use"}`
	add(`{"role":"user","content":[{"text":"Read on."}]}`)
	const pages = 12
	for n := range pages {
		filler := strings.Repeat("nothing of note stands here\n", 40)
		add(reply, n, "read_page", "{}")
		add(`{"role":"user","content":[{"toolResult":{"toolUseId":"c%d","content":[{"text":%q}]}}]}`, n,
			filler+map[int]string{1: "the portcullis opens at dawn\n"}[n]+filler)
		view()
	}
	if strings.Contains(view(), "opens at dawn") {
		t.Fatal("the early page is still in view")
	}
	add(reply, pages, "history_search", `{"query":"portcullis"}`)
	check(s.Answer(ctx))
	if got := view(); !strings.Contains(got, "opens at dawn") {
		t.Errorf("the search did not bring the page back: %s", got)
	}
}
