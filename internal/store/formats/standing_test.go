package formats

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

// The release that wrote this store had folded away all that the conversation holds.
func TestStandingItemsReturnAtTheNextFold(t *testing.T) {
	f, location := loadFixture(t, 1), filepath.Join(t.TempDir(), "store.db")
	must(t, os.WriteFile(location, f.file(t, "standing.db"), 0o600))
	var c conversation
	must(t, json.Unmarshal(f.file(t, "standing.json"), &c))
	store, err := unelide.Open(t.Context(), location)
	must(t, err)
	defer store.Close()
	provider := fakeprovider.New(fakeprovider.Config{})
	upstream := httptest.NewServer(provider)
	defer upstream.Close()

	send := func(budget int, body string) string {
		client := http.Client{Transport: &unelide.Transport{Store: store, Session: c.Session, Options: unelide.Options{Budget: budget}}}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, upstream.URL+c.Path, strings.NewReader(body))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		last := provider.Log()[len(provider.Log())-1]
		if last.Rejection != nil {
			t.Fatalf("the provider refused the view: %v", last.Rejection)
		}
		return string(last.Request.Body)
	}
	// The cache has lapsed since, and only a far higher budget leaves no cause for a fold.
	before := send(100_000, c.Next)
	if want := strings.TrimSuffix(messages(c.Sent), "]") + ","; !strings.HasPrefix(messages(before), want) {
		t.Errorf("got the view\n%s\nwant it to start with\n%s", messages(before), want)
	}
	after := send(7000, strings.TrimSuffix(c.Next, "]}")+`,{"role":"assistant","content":"Going on."},{"role":"user","content":"Good."}]}`)
	for _, text := range c.Holds {
		if strings.Contains(before, text) || !strings.Contains(after, text) {
			t.Errorf("%s is in view: %t before the next fold and %t after it; want it only after", text, strings.Contains(before, text), strings.Contains(after, text))
		}
	}
}
