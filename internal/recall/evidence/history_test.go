package evidence_test

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/transcript"
)

func after(t *testing.T, steps ...step) evidence.Source {
	db := newStore(t)
	put(t, db, transcript.Session{ID: "old", Agent: "a", Repo: "shop", Folder: "/w/shop", Updated: noon}, steps...)
	return evidence.Source{Store: db, Scope: evidence.Scope{Agent: "a", Repo: "shop"}, Now: noon}
}

func TestVerdictIsNotFooledByFoldersOrPipes(t *testing.T) {
	source := after(t,
		runs("cd /w/shop/web && pnpm build", "error: no entry", 1),
		runs("cat src/tmp/a.txt", "no such file", 1),
		runs("make test", "FAIL cart", 2), runs("make test 2>&1 | tail -5", "FAIL cart", 0),
		runs("make lint", "FAIL style", 2), runs("make lint | tail", "0 failed", 0))
	for command, want := range map[string]string{
		"cd web && pnpm build":                      evidence.FailedBefore,
		"cd /w/shop/.worktrees/x/web && pnpm build": evidence.FailedBefore,
		"cd api && pnpm build":                      evidence.New,
		"cat src/tmp/b.txt":                         evidence.New,
		"make test":                                 evidence.FailedBefore,
		"make lint":                                 evidence.PassedBefore,
	} {
		if got := ask(t, source, "anything", command).Packet.Command.Status; got != want {
			t.Errorf("%q is %s, want %s", command, got, want)
		}
	}
}

func TestPacketSaysWhatWorkedInstead(t *testing.T) {
	edit := func(file string) step {
		return uses("Edit", "file_path", file, "ok", transcript.Outcome{Status: transcript.OK})
	}
	source := after(t,
		runs("git push", "fatal: no upstream", 128), runs("git status", "clean", 0), runs("git push -u origin cart", "done", 0),
		runs("make cart", "error: one", 2), edit("/tmp/scratch.md"), edit("/w/shop/cart.c"), runs("make cart", "", 0), runs("make cart", "error: two", 2))
	for _, c := range []struct{ query, command, want string }{
		{"pushing", "", "fix, age 0m, ok: git push -u origin cart"},
		{"zeppelin", "git push --force", "git push → fatal: no upstream"},
		{"cart failures", "", "failed again since; passed after cart.c\n"},
		{"cart", "", "Sessions: old"},
	} {
		if got := ask(t, source, c.query, c.command).Packet.Text(); !strings.Contains(got, c.want) {
			t.Errorf("%q: want %q in:\n%s", c.query, c.want, got)
		}
	}
}

func TestFailureThatAForkCopiedCountsOnce(t *testing.T) {
	entries := runs("make cart", "error: one", 2)
	entries[0].Events[0].ID = transcript.ID{1}
	entries[1].Events[0].Call, entries[1].Events[0].CallID = transcript.ID{1}, "toolu_0123456789abcdef"
	var h evidence.History
	h.Add(transcript.Session{ID: "first"}, entries)
	h.Add(transcript.Session{ID: "fork"}, entries)
	if got := h.Packet(evidence.Request{Command: "make cart"}, evidence.Freshness{}, evidence.DefaultChars, noon).Command; got.Failures != 1 {
		t.Errorf("got %+v, want one failure", got)
	}
}

func TestPacketKeepsEachErrorAndThoseThatRecur(t *testing.T) {
	source := after(t,
		asks("Speed up the cart page"),
		runs("make cart", "error: the linker ran out of memory", 2), runs("make cart", "error: missing header", 2),
		asks("Tidy the docs"), runs("make cart", "", 0),
		runs("hk run a", "hk: unknown hook", 1), runs("hk run b", "hk: unknown hook", 1), runs("hk run c", "hk: unknown hook", 1))
	for _, c := range []struct{ query, want string }{
		{"linkers", "failed: make cart → passed since; error: the linker ran out of memory"},
		{"cart pages", "hk: unknown hook"},
		{"zeppelin", "Found nothing."},
	} {
		if got := ask(t, source, c.query, "").Packet.Text(); !strings.Contains(got, c.want) {
			t.Errorf("%q: want %q in:\n%s", c.query, c.want, got)
		}
	}
}

func TestPacketLeavesOutOurOwnTextAndRoutineProse(t *testing.T) {
	message := strings.Repeat("zeppelin prose ", 20)
	source := after(t,
		asks("[earlier 9 turns omitted]\nThis is context window 2. zeppelin"),
		runs("unelide search zeppelin", "error: no such session", 1),
		runs("git commit -m \"$(cat <<'EOF'\n"+message+"\nEOF\n)\"", "error: the hook failed", 1),
		runs("make cart", "error: one", 2), runs("git push origin cart", "", 0), runs("make cart", "", 0))
	if p := ask(t, source, "zeppelin", "").Packet; p.Found {
		t.Errorf("got %s, want nothing", p.Text())
	}
	got := ask(t, source, "cart hook", "").Packet.Text()
	if !strings.Contains(got, "git commit -m … → error: the hook failed") || strings.Contains(got, "git push") {
		t.Errorf("want the commit without its message, and no push, in:\n%s", got)
	}
}
