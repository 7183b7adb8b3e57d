package unelide

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestSessionFollowsAnotherProcessThatPurges(t *testing.T) {
	// It is long enough that the same words, typed again, are taken for a copy.
	const request = "A private request, which names the account, the branch and the person who must never be told of either."
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) {
			ctx, path := t.Context(), filepath.Join(t.TempDir(), "store.db")
			s := must(openStore(t, path).Session(ctx, "s", api, Options{Budget: 4000}))
			other := openStore(t, path).engine.Store()
			refs := must(s.Append(ctx, say("user", request)))
			refs = append(refs, must(s.Append(ctx, calls(api, "look", "a", `{"at":"private"}`, "b", `{"at":"open call"}`)))[0])
			refs = append(refs, must(s.Append(ctx, []string{result(api, "a", "private result"), result(api, "b", "open result")}))[0])
			for _, ref := range refs {
				validView(t, s, api)
				must(other.PurgeEvent(ctx, "", transcript.Ref(ref)))
			}
			must(s.Append(ctx, say("user", request)))
			body := string(validView(t, s, api).Body)
			if strings.Contains(body, "private") || strings.Count(body, "[purged]") != 4 || !strings.Contains(body, "open call") {
				t.Errorf("got %s, want four notices in place of what is private, and the rest", body)
			}
			must(other.PurgeSession(ctx, "", "s"))
			if _, err := s.View(ctx, nil); !errors.Is(err, ErrPurged) {
				t.Errorf("got %v, want %v", err, ErrPurged)
			}
		})
	}
}
