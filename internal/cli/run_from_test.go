package cli

import (
	"context"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

func TestRealClientsTakeOverASession(t *testing.T) {
	useRealClients(t)
	for _, client := range realClients {
		if client.name != client.program() {
			continue
		}
		t.Run(client.name, func(t *testing.T) {
			testenv.Program(t, client.program())
			var mu sync.Mutex
			var prompts []string
			provider := fakeprovider.New(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
				if !slices.ContainsFunc(r.Tools, func(tool fakeprovider.Tool) bool { return tool.Name == client.shell }) {
					return fakeprovider.Reply{Text: "A title"}
				}
				mu.Lock()
				defer mu.Unlock()
				prompts = append(prompts, r.Text())
				if len(prompts) == 1 {
					return client.call(r, 1, "history_search", `{"query":"connection refused"}`)
				}
				return fakeprovider.Reply{Text: "Done."}
			}})
			upstream := httptest.NewServer(provider)
			defer upstream.Close()

			db := filepath.Join(t.TempDir(), "store.db")
			var output strings.Builder
			if Main([]string{"import", "--store", db, "testdata/deploy.jsonl"}, nil, &output, &output) != 0 {
				t.Fatal(&output)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			flags := []string{"--store", db, "--from", "deploy"}
			said, err := client.command(ctx, t, upstream.URL, client.home(t, upstream.URL), t.TempDir(), flags, client.args).CombinedOutput()
			mu.Lock()
			defer mu.Unlock()
			if err != nil || len(prompts) != 2 || len(provider.Rejections()) > 0 {
				t.Fatalf("%d requests, rejections %v, error %v\n%s", len(prompts), provider.Rejections(), err, said)
			}
			for i, prompt := range prompts {
				if n := strings.Count(prompt, "# Handoff"); n != 1 || !strings.Contains(prompt, "never use --no-verify") {
					t.Errorf("request %d has %d briefings, want one with the user's rule", i+1, n)
				}
			}
			if !strings.Contains(prompts[1], "[earlier session, 2026-03-01") {
				t.Errorf("the search did not reach the session that was handed over:\n%s", lastLines(prompts[1], 10))
			}
		})
	}
}
