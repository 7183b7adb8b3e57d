package evidence_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var noon = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

func newStore(t *testing.T) store.Store {
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

type step []*transcript.Entry

func asks(text string) step {
	return step{{Role: transcript.User, Events: []transcript.Event{{Kind: transcript.Message, Text: text}}}}
}

func uses(tool, key, value, output string, outcome transcript.Outcome) step {
	arguments, _ := json.Marshal(map[string]string{key: value})
	return step{
		{Role: transcript.Assistant, Events: []transcript.Event{{Kind: transcript.Call, Tool: tool, Text: string(arguments)}}},
		{Role: transcript.Tool, Events: []transcript.Event{{Kind: transcript.Result, Text: output, Outcome: outcome}}},
	}
}

func runs(command, output string, exit int) step {
	return uses("Bash", "command", command, output, transcript.Exited(exit))
}

func put(t *testing.T, db store.Store, s transcript.Session, steps ...step) {
	t.Helper()
	var entries []*transcript.Entry
	var tracker clients.Tracker
	for i, step := range steps {
		for _, e := range step {
			e.Events[0].CallID = fmt.Sprint(i)
			e.Digest = sha256.Sum256([]byte(e.Events[0].Text))
			e.Seal(s.ID, s.Leaf)
			tracker.Annotate(e)
			entries, s.Leaf = append(entries, e), e.ID
		}
	}
	if _, err := db.Append(t.Context(), s, entries); err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, s evidence.Source, query, command string) evidence.Answer {
	t.Helper()
	answer, err := s.Ask(t.Context(), evidence.Request{Query: query, Command: command, Trigger: "handoff"})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func shop(t *testing.T) evidence.Source {
	db := newStore(t)
	put(t, db, transcript.Session{ID: "old", Agent: "a", Repo: "shop", Folder: "/w/shop", Updated: noon},
		asks("Use pnpm for the checkout build, never npm."),
		runs("cd /w/shop && make checkout OUT=/tmp/x81 2>&1 | tail -5", "error: missing gateway header\nbye", 2),
		runs("make checkout OUT=/tmp/y22", "error: missing gateway header", 2),
		uses("Edit", "file_path", "/w/shop/gateway.h", "ok", transcript.Outcome{Status: transcript.OK}),
		runs("make checkout OUT=/tmp/z3", "done", 0),
		runs("./deploy checkout", "deploy: permission denied", 1),
		uses("Bash", "command", "sleep 9", "", transcript.Outcome{Status: transcript.Unknown}))
	return evidence.Source{Store: db, Scope: evidence.Scope{Agent: "a", Repo: "shop"}, Now: noon.AddDate(0, 0, 3)}
}

func TestPacketHasFailuresFixesFilesDecisionsAndBlockers(t *testing.T) {
	text := ask(t, shop(t), "checkout", "").Packet.Text()
	for _, want := range []string{
		"failed_command, age 3d, failed ×2: make checkout OUT=/tmp/y22 → error: missing gateway header",
		"fix, age 3d, ok: make checkout OUT=/tmp/y22 → passed after gateway.h",
		"blocker, age 3d, failed: ./deploy checkout", "files_changed, age 3d, ok: gateway.h", "never npm. → said by the user",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
	if p := ask(t, shop(t), "zeppelin", "").Packet; p.Found || len(p.Items) > 0 || p.Note != "Found nothing." {
		t.Errorf("got %+v, want it to say that it found nothing", p)
	}
}

func TestProposedCommandIsJudgedWithoutItsNoise(t *testing.T) {
	source := shop(t)
	for command, want := range map[string]string{
		"make  checkout OUT=/var/folders/ab/T/new | head": evidence.PassedBefore,
		"cd /w/clone && ./deploy checkout 2>&1":           evidence.FailedBefore,
		"./deploy cart":                                   evidence.New,
		"sleep 9":                                         evidence.RanBefore,
	} {
		if got := ask(t, source, "anything", command).Packet.Command.Status; got != want {
			t.Errorf("%q is %s, want %s", command, got, want)
		}
	}
}

func TestEvidenceFailsClosed(t *testing.T) {
	source := shop(t)
	good := evidence.Request{Query: "checkout", Trigger: "operator"}
	for _, c := range []struct {
		scope evidence.Scope
		req   evidence.Request
		want  error
	}{
		{source.Scope, evidence.Request{Query: "checkout", Trigger: "curious"}, recall.ErrInvalid},
		{source.Scope, evidence.Request{Query: " ", Trigger: "operator"}, recall.ErrInvalid},
		{source.Scope, evidence.Request{Query: "checkout", Trigger: "operator", Session: "other"}, evidence.ErrScope},
		{evidence.Scope{Agent: "a"}, good, evidence.ErrScope},
		{evidence.Scope{Agent: "a", Repo: "sho"}, good, evidence.ErrScope},
		{evidence.Scope{Agent: "a", Repo: "shop", Asking: "nobody"}, good, evidence.ErrScope},
		{evidence.Scope{Agent: "a", Repo: "shop", Owner: "stranger"}, good, evidence.ErrScope},
	} {
		if _, err := (evidence.Source{Store: source.Store, Scope: c.scope}).Ask(t.Context(), c.req); !errors.Is(err, c.want) {
			t.Errorf("%+v in %+v: error %v, want %v", c.req, c.scope, err, c.want)
		}
	}
	reader := recall.Reader{Store: source.Store}
	if _, err := reader.Call(t.Context(), "history_evidence", []byte(`{"query":"checkout","trigger":"handoff"}`)); err == nil {
		t.Error("the tool answered before it was turned on")
	}
	reader.Earlier = source
	if _, err := reader.Call(t.Context(), "history_evidence", []byte(`{"query":"checkout","trigger":"handoff","repo":"x"}`)); err == nil {
		t.Error("the tool took an unknown option")
	}
}

func TestStaleAndIncompleteAreStatedInBoth(t *testing.T) {
	source := shop(t)
	put(t, source.Store, transcript.Session{ID: "new", Agent: "a", Repo: "shop", Updated: noon.Add(time.Hour)}, asks("Hello"))
	source.Scope.Sessions = 1
	for _, want := range []string{"incomplete", "stale"} {
		got := ask(t, source, "checkout", "")
		if got.Packet.Freshness.Status != want || got.Receipt.Freshness != got.Packet.Freshness || !strings.Contains(got.Packet.Note, "1 older session") {
			t.Errorf("got %+v, want it %s", got, want)
		}
		source.Pending = func(context.Context) (map[string]int, error) { return map[string]int{"a": 2}, nil }
	}
}

// eachAnswer asks random questions of a store of random sessions, whose texts
// all name their session.
func eachAnswer(t *testing.T, check func(evidence.Source, map[string]transcript.Session, evidence.Answer)) {
	r, db, sessions, items := rand.New(rand.NewPCG(6, 6)), newStore(t), map[string]transcript.Session{}, 0
	pick := func(of ...string) string { return of[r.IntN(len(of))] }
	for i := range 40 {
		s := transcript.Session{
			ID: fmt.Sprintf("zq%02d", i), Owner: pick("", "zqowner"), Agent: pick("zqa", "zqb"),
			Repo: pick("/zq/shop", "/zq/shop2", "/zq/SHOP"), Updated: noon.Add(time.Duration(i) * time.Hour),
		}
		sessions[s.ID] = s
		put(t, db, s, asks("zqbuild "+s.ID), runs("zqbuild <語> "+s.ID+strings.Repeat(" pad", r.IntN(90)), "error: zqbroke "+s.ID, 1))
	}
	for range 100 {
		asking := sessions[fmt.Sprintf("zq%02d", r.IntN(40))]
		source := evidence.Source{
			Store: db, MaxChars: evidence.LeastChars + r.IntN(3000),
			Scope: evidence.Scope{Owner: asking.Owner, Asking: asking.ID, AllAgents: r.IntN(3) == 0},
		}
		answer := ask(t, source, pick("zqbuild", "zqbroke *", `" OR zqbuild`, fmt.Sprintf("zq%02d", r.IntN(40))), pick("", "zqbuild"))
		items += len(answer.Packet.Items)
		check(source, sessions, answer)
	}
	if items < 100 {
		t.Fatalf("only %d items, too few to show anything", items)
	}
}

func TestNoQueryLeavesItsScopeOrItsBound(t *testing.T) {
	eachAnswer(t, func(source evidence.Source, sessions map[string]transcript.Session, answer evidence.Answer) {
		asking := sessions[source.Scope.Asking]
		packet, _ := json.Marshal(answer.Packet)
		for _, id := range regexp.MustCompile(`zq\d\d`).FindAllString(string(packet), -1) {
			s := sessions[id]
			if id == asking.ID || s.Owner != asking.Owner || s.Repo != asking.Repo || s.Agent != asking.Agent && !source.Scope.AllAgents {
				t.Fatalf("%+v was shown %+v", asking, s)
			}
		}
		if got := textutil.Chars(string(packet)); got > source.MaxChars || answer.Packet.Truncated != (answer.Packet.OmittedCount > 0) {
			t.Fatalf("%d characters in a bound of %d: %s", got, source.MaxChars, packet)
		}
	})
}

func TestNoReceiptLeaks(t *testing.T) {
	eachAnswer(t, func(_ evidence.Source, _ map[string]transcript.Session, answer evidence.Answer) {
		receipt, _ := json.Marshal(answer.Receipt)
		if regexp.MustCompile(`(?i)zq|r-|shop|/`).Match(receipt) || len(answer.Receipt.Provenance) != len(answer.Packet.Items) {
			t.Fatalf("receipt %s", receipt)
		}
	})
	source := shop(t)
	one, again, elsewhere := ask(t, source, "checkout", "").Receipt, ask(t, source, "checkout", "").Receipt, ask(t, shop(t), "checkout", "").Receipt
	if one.QueryDigest != again.QueryDigest || one.QueryDigest == elsewhere.QueryDigest {
		t.Errorf("digests %s, %s and %s, want them equal only within a store", one.QueryDigest, again.QueryDigest, elsewhere.QueryDigest)
	}
}
