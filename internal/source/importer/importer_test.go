package importer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
)

func TestGrowingFileEqualsAFreshImport(t *testing.T) {
	r := newRig(t)
	whole := claude("s", "", `"Run it."`, call("a", `{"command":"make"}`), result("a", "built"), `"Done."`)
	for size := 0; size < len(whole); size += 23 {
		r.write("s.jsonl", whole[:size])
		r.run()
	}
	r.write("s.jsonl", whole)
	r.run()
	fresh := r.fresh()
	added, _ := fresh.run()
	r.equal("entries of a fresh import", added, 4)
	r.equal("the store", r.state(), fresh.state())
}

func TestRewriteWithTheSameSizeAndTimeIsNoticed(t *testing.T) {
	r := newRig(t)
	rewrite := func(word string) {
		when := time.Unix(1e9, 0)
		r.ok(os.Chtimes(r.write("s.jsonl", claude("s", "", strconv.Quote(word))), when, when))
		r.run()
		r.equal("hits for "+word, len(r.hits(word)), 1)
	}
	rewrite("alpha")
	rewrite("bravo")

	// As if the import had come long after the write.
	units, err := r.Store().Units(t.Context(), "")
	r.ok(err)
	units[0].Settled, units[0].Digest = true, nil
	_, err = r.Store().Import(t.Context(), "", nil, units)
	r.ok(err)
	_, reports := r.run()
	r.equal("a settled unit goes unread", reports[0].Unchanged, true)
	for now := units[0].Stamp; now == units[0].Stamp && now.Changed != 0; now, _ = stampFile(units[0].Path) {
		r.ok(os.Chtimes(units[0].Path, time.Unix(1e9, 0), time.Unix(1e9, 0))) // until the clock ticks
	}
	rewrite("delta")
	r.equal("hits for what was overwritten", len(r.hits("alpha")), 1)
}

func TestInterruptedImportCarriesOn(t *testing.T) {
	r := newRig(t)
	const sessions = 6 * batchUnits
	for i := range sessions {
		r.write(fmt.Sprint(i, ".jsonl"), claude(fmt.Sprint("s", i), "", `"Go."`))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	im := Importer{Engine: r.Engine, Report: func(Report) { cancel() }}
	if err := im.Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want it cancelled", err)
	}
	stored := len(r.state())
	added, _ := r.run()
	if stored == 0 || added == 0 || stored+added != sessions {
		t.Errorf("stored %d sessions and then %d, want %d in two parts", stored, added, sessions)
	}
}

func TestSessionLargerThanABatchIsWhole(t *testing.T) {
	r := newRig(t)
	large := strconv.Quote(strings.Repeat(" ", batchBytes/2) + "wide")
	r.write("s.jsonl", claude("s", "", large, large, large, `"End."`))
	added, _ := r.run()
	state := r.state()["s"]
	r.equal("entries", added, 4)
	r.equal("leaf", state[0], state[len(state)-1])
}

func TestOldCopyDoesNotWindASessionBack(t *testing.T) {
	r := newRig(t)
	r.run(r.write("s.jsonl", claude("s", `"timestamp":"2026-02-01T00:00:00Z",`, `"Go."`, `"Done."`)))
	leaf := r.state()["s"][0]
	r.run(r.write("copy.jsonl", claude("s", `"timestamp":"2026-01-01T00:00:00Z",`, `"Go."`)))
	r.equal("leaf", r.state()["s"][0], leaf)
}

func TestPendingCountsWhatIsNewOrChanged(t *testing.T) {
	r := newRig(t)
	pending := func(when string, want map[string]int) {
		got, err := Pending(t.Context(), r.Store(), "")
		r.ok(err)
		r.equal("pending "+when, got, want)
	}
	found, named := r.write("s.jsonl", claude("s", "", `"Go."`)), filepath.Join(r.home, "named.jsonl")
	r.write("empty.jsonl", "")
	r.ok(os.WriteFile(named, []byte(claude("n", "", `"Go."`)), 0o600))
	pending("at first", map[string]int{"claude-code": 2})
	r.run()
	r.run(named)
	pending("after an import", map[string]int{})
	r.ok(os.Remove(found))
	r.ok(os.WriteFile(named, []byte(claude("n", "", `"Go."`, `"Done."`)), 0o600))
	pending("after one grew and one went", map[string]int{"claude-code": 1})
}

func TestSpillFilesComeOnlyFromTheSessionsOwnFolder(t *testing.T) {
	r := newRig(t)
	own := r.write("s/tool-results/own.txt", "start\nhiddenown\n")
	r.write("s/tool-results/moved.txt", "hiddenmoved")
	r.write("s/tool-results/sub.txt", "hiddensub")
	foreign := r.write("other/tool-results/foreign.txt", "forbidden")
	link := filepath.Join(filepath.Dir(own), "link.txt")
	r.ok(os.Symlink(foreign, link))
	spilling := func(session, fields string, paths ...string) string {
		contents := []string{`"Go."`}
		for i, path := range paths {
			id := fmt.Sprint("c", i)
			contents = append(contents, call(id, "{}"), result(id, "<persisted-output>\nFull output saved to: "+path+"\n\nPreview"))
		}
		return claude(session, fields, contents...)
	}
	main := spilling("s", "", own, `C:\Users\me\tool-results\moved.txt`, foreign, link, filepath.Dir(own)+"/../../other/tool-results/foreign.txt")
	r.write("s.jsonl", main)
	r.write("s/subagents/agent-a.jsonl", spilling("s", `"isSidechain":true,"agentId":"a",`, "/elsewhere/sub.txt"))
	r.ok(os.Symlink(filepath.Join(foreign, "..", ".."), strings.TrimSuffix(r.write("linked.jsonl", spilling("linked", "", foreign)), ".jsonl")))
	r.run()

	for word, want := range map[string]int{"hiddenown": 1, "hiddenmoved": 1, "hiddensub": 1, "forbidden": 0} {
		if got := len(r.hits(word)); got != want {
			t.Fatalf("%d hits for %s, want %d", got, word, want)
		}
	}
	page, err := r.reader().Read(t.Context(), recall.ReadRequest{Ref: string(r.hits("hiddenown")[0].Ref)})
	r.ok(err)
	r.equal("the spill's text", page.Text, "start\nhiddenown\n")
	preview, err := r.reader().Read(t.Context(), recall.ReadRequest{Ref: string(r.hits("own.txt")[0].Ref)})
	r.ok(err)
	r.equal("the ref that the preview leads to", preview.Whole, page.Ref)
	family, err := r.Store().Family(t.Context(), "", "s")
	r.ok(err)
	r.equal("sessions in the family", len(family), 2)

	plain := r.fresh()
	im := Importer{Engine: plain.Engine, Report: func(Report) {}}
	r.ok(im.Stream(t.Context(), "stdin", strings.NewReader(main)))
	want := plain.state()["s"]
	r.equal("the leaf and the transcript's ids", r.state()["s"][:len(want)], want)
}

// proxied stores a request's messages in a session, as the proxy does.
func (r rig) proxied(session string, contents ...string) {
	var messages []string
	for i, content := range contents {
		messages = append(messages, fmt.Sprintf(`{"role":%q,"content":%s}`, []string{"user", "assistant"}[i%2], content))
	}
	t, err := source.Read("request", strings.NewReader(`{"model":"m","max_tokens":9,"messages":[`+strings.Join(messages, ",")+`]}`))
	r.ok(err)
	log := store.Log{Entries: t.Path}
	log.Session.ID = session
	for _, entry := range t.Path {
		entry.Seal(session, log.Session.Leaf)
		log.Session.Leaf = entry.ID
	}
	_, err = r.Store().Append(r.Context(), log.Session, log.Entries)
	r.ok(err)
}

func TestConversationSeenTwiceGivesEachHitOnce(t *testing.T) {
	r := newRig(t)
	r.proxied("s", `[{"type":"text","text":"<system-reminder>Be brief.</system-reminder>"},{"type":"text","text":"Fix the asked one."}]`,
		call("a", `{"timeout": 5, "command": "make called"}`), result("a", "answered\n<system-reminder>Mind.</system-reminder>"),
		call("x", `{"command":"echo reused 1"}`), result("x", "1"), call("x", `{"command":"echo reused 2"}`), result("x", "2"), `"All concluded."`)
	r.write("s.jsonl", claude("s", "", `"Fix the asked one."`, call("a", `{"command":"make called","timeout":5}`), result("a", "answered"),
		call("x", `{"command":"echo reused 1"}`), result("x", "1"), call("x", `{"command":"echo reused 2"}`), result("x", "2"), `"All concluded."`))
	r.run()
	r.equal("sessions", len(r.state()), 1)
	for word, want := range map[string]int{"asked": 1, "called": 1, "answered": 1, "concluded": 1, "reused": 2} {
		r.equal("hits for "+word, len(r.hits(word)), want)
	}
}

func TestTodaysBranchIsOnlyForALiveSessionWithoutOne(t *testing.T) {
	r := newRig(t)
	folder := filepath.Join(r.home, "app")
	r.ok(os.MkdirAll(filepath.Join(folder, ".git"), 0o700))
	r.ok(os.WriteFile(filepath.Join(folder, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:a/b.git\n"), 0o600))
	r.ok(os.WriteFile(filepath.Join(folder, ".git", "HEAD"), []byte("ref: refs/heads/today\n"), 0o600))
	now := fmt.Sprintf(`"cwd":%q,"timestamp":%q,`, folder, time.Now().Format(time.RFC3339))
	r.write("recorded.jsonl", claude("recorded", now+`"gitBranch":"then",`, `"Go."`))
	r.write("live.jsonl", claude("live", now, `"Go."`))
	r.write("old.jsonl", claude("old", fmt.Sprintf(`"cwd":%q,"timestamp":"2020-01-01T00:00:00Z",`, folder), `"Go."`))
	r.run()
	for id, branch := range map[string]string{"recorded": "then", "live": "today", "old": ""} {
		s, err := r.Store().Session(t.Context(), "", id)
		r.ok(err)
		r.equal("checkout of "+id, [2]string{s.Repo, s.Branch}, [2]string{"example.com/a/b", branch})
	}
}
