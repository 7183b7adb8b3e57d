// Package script tests an example agent against a scripted stand-in for a model.
package script

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/files"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

// Key is the credential that the stand-in takes.
const Key = "made-up"

// Pages is how many files the model reads.
const Pages = 20

const (
	budget = 6000
	code   = "opens with seven green lanterns"
)

// Stage is what an agent runs on.
type Stage struct {
	URL     string
	Store   *unelide.Store
	Options unelide.Options
	Folder  fs.FS
	Task    string
}

// Run has the model read until an early page is folded, and then recall it.
func Run(t *testing.T, agent func(Stage) (string, error)) {
	t.Helper()
	folder := fstest.MapFS{}
	for page := 1; page <= Pages; page++ {
		text := strings.Repeat(fmt.Sprintf("nothing of note stands on this line of page %d\n", page), 25)
		if page == 2 {
			text += "the portcullis " + code + "\n" + text
		}
		folder[fmt.Sprint(page)] = &fstest.MapFile{Data: []byte(text + text)}
	}
	step := 0
	provider := fakeprovider.New(fakeprovider.Config{Key: Key, ContextTokens: budget, Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
		switch step++; {
		case step <= Pages:
			return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: files.Tool, Arguments: fmt.Sprintf(`{"path":"%d"}`, step)}}}
		case step == Pages+1:
			if text := r.Text(); strings.Contains(text, code) || !strings.Contains(text, "turns omitted]") {
				t.Error("the code is still in view, want it folded before the search")
			}
			return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: "history_search", Arguments: `{"query":"portcullis"}`}}}
		}
		return fakeprovider.Reply{Text: "It " + regexp.MustCompile(`opens with \w+ \w+ \w+`).FindString(r.Text())}
	}})
	server := httptest.NewServer(provider)
	defer server.Close()
	store, err := unelide.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()

	got, err := agent(Stage{server.URL, store, unelide.Options{Budget: budget}, folder, "Read every page, then give me the gate code."})
	if want := "It " + code; got != want || err != nil || len(provider.Rejections()) > 0 {
		t.Fatalf("got %q, %v and the rejections %v, want %q", got, err, provider.Rejections(), want)
	}
	tools := provider.Log()[0].Request.Tools
	for _, want := range []string{files.Tool, "history_search", "history_read"} {
		if !slices.Contains(tools, fakeprovider.Tool{Name: want}) {
			t.Errorf("got the tools %v, want %s among them", tools, want)
		}
	}
}
