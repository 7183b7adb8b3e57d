package unelide

import (
	"strings"
	"testing"
)

// The skill is too long to be carried, so loading it again must lead back to its text.
func TestAlreadyLoadedLeadsBackToTheSkill(t *testing.T) {
	const reuse = "Skill /ship is already loaded above; instructions unchanged."
	body := "Base directory for this skill: /skills/ship\n\n" + strings.Repeat("Turn the walnut key. ", 1200)
	for _, api := range apis {
		for _, answer := range [][]string{{result(api, "b", reuse)}, {result(api, "b", "Launching skill: ship"), say("user", reuse)}} {
			ctx, s := t.Context(), newSession(t, api, Options{Budget: 4000})
			must(s.Append(ctx, say("user", "Ship it.")))
			must(s.Append(ctx, calls(api, "Skill", "a", `{"skill":"ship"}`)))
			refs := must(s.Append(ctx, []string{result(api, "a", "Launching skill: ship"), say("user", body)}))
			for step := range 3 {
				work(ctx, s, api, step)
			}
			must(s.View(ctx, nil))
			must(s.Append(ctx, calls(api, "Skill", "b", `{"skill":"ship"}`)))
			must(s.Append(ctx, answer))
			view := must(s.View(ctx, nil))
			if last := string(view.Messages[len(view.Messages)-1]); !strings.Contains(last, reuse) || !strings.Contains(last, refs[1]) {
				t.Errorf("%s: got %s, want the client's words and the ref %s", api, last, refs[1])
			}
		}
	}
}
