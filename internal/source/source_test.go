package source

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
)

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRefusalNamesItsCause(t *testing.T) {
	const message = `{"role":"user","content":"hi"}` + "\n"
	text := strings.NewReader
	for name, tt := range map[string]struct {
		input io.Reader
		want  error
	}{
		"empty":         {text(""), ErrEmpty},
		"blank":         {text("\uFEFF \r\n"), ErrEmpty},
		"empty list":    {text("[]"), ErrEmpty},
		"binary":        {text("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"), ErrBinary},
		"endless zeros": {endless(0), ErrBinary},
		"endless text":  {endless('y'), ErrNotRecognised},
		"prose":         {text("Dear diary\n"), ErrNotRecognised},
		"other JSON":    {text(`{"staff":[{"name":"a","role":"user"}]}`), ErrNotRecognised},
		"other roles":   {text(message + `{"role":"model","content":"hello"}`), ErrNotRecognised},
		"deep":          {text(message + `{"a":` + strings.Repeat("[", 1000)), ErrLimit},
		"endless line":  {io.MultiReader(text(message+`{"a":"`), endless('x')), ErrLimit},
	} {
		if _, err := Read("in.jsonl", tt.input); !errors.Is(err, tt.want) || !strings.HasPrefix(err.Error(), "in.jsonl: ") {
			t.Errorf("%s: error = %v, want %v with the file's name", name, err, tt.want)
		}
	}
}

func TestSessionComesFromTheRecords(t *testing.T) {
	base := transcript.Session{
		ID: "s1", Model: "m1", Repo: "/src/shop", Folder: "/src/shop",
		Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Updated: time.Date(2026, 1, 2, 4, 0, 0, 0, time.UTC),
	}
	for format, adjust := range map[string]func(*transcript.Session){
		"claude-code": func(s *transcript.Session) { s.Branch = "main" },
		"pi":          func(s *transcript.Session) { s.Parent = "s0" },
		"codex": func(s *transcript.Session) {
			s.Parent, s.Repo, s.Branch, s.Revision = "s0", "example.com/acme/shop", "main", "abc123"
		},
	} {
		got, want := mustRead(t, string(readFile(t, "testdata/"+format+".jsonl"))).Session, base
		want.Agent, want.Leaf, want.Source = format, got.Leaf, got.Source
		if adjust(&want); !reflect.DeepEqual(got, want) {
			t.Errorf("session = %+v, want %+v", got, want)
		}
	}
}

func TestHeaderAloneIsAnEmptySession(t *testing.T) {
	for _, header := range []string{
		`{"type":"session_meta","payload":{"id":"s1"}}`,
		`{"type":"session","id":"s1","cwd":"/","timestamp":"2026-01-02T03:04:05Z"}`,
		`{"type":"permission-mode","sessionId":"s1"}`,
	} {
		if got := mustRead(t, header); got.Session.ID != "s1" || len(got.Path) != 0 {
			t.Errorf("%s: session %q with %d entries on its path, want s1 with none", header, got.Session.ID, len(got.Path))
		}
	}
}

func TestSplitReplySharesOneName(t *testing.T) {
	for _, format := range []string{"claude-code", "codex"} {
		path := mustRead(t, string(readFile(t, "testdata/"+format+".jsonl"))).Path
		var got []string
		for _, e := range path {
			if e.Role == transcript.Assistant {
				got = append(got, e.Reply)
			}
		}
		if got[0] == "" || got[0] != got[1] || got[1] == got[2] {
			t.Errorf("%s: replies = %q, want the first two alike and the third apart", format, got)
		}
	}
}

func TestHistoryUnderAKey(t *testing.T) {
	const (
		messages = `[{"role":"user","content":"one"},{"role":"assistant","content":"two"},{"role":"user","content":"three"}]`
		body     = `{"model":"m1","system":"Be good.","messages":` + messages + `,"max_tokens":9}`
		two      = "typed: one\nassistant: two\n"
		three    = two + "typed: three\n"
	)
	upTo := func(text, mark string) string { return text[:strings.LastIndex(text, mark)] }
	session := mustRead(t, messages).Session.ID
	for name, tt := range map[string]struct {
		text, path, prompt string
		problems           int
	}{
		"body":                 {body, three, "Be good.", 0},
		"pretty body":          {pretty(body), three, "Be good.", 0},
		"other key":            {`{"steps":[{"n":1}],"traj":` + messages + `}`, three, "", 0},
		"cut in a message":     {upTo(body, "ree"), two, "Be good.", 1},
		"pretty and cut":       {upTo(pretty(body), "ree"), two, "Be good.", 1},
		"cut between messages": {upTo(body, `{"role"`), two, "Be good.", 1},
		"cut after the list":   {upTo(body, "tokens"), three, "Be good.", 1},
		"bare list cut":        {upTo(messages, "]"), three, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, tt.text)
			checkPath(t, got, tt.path)
			var prompt string
			if got.Request != nil {
				prompt = got.Request.Prompt
			}
			if prompt != tt.prompt || len(got.Problems) != tt.problems || got.Session.ID != session {
				t.Errorf("prompt %q, problems %v, session %s; want %q, %d, %s",
					prompt, got.Problems, got.Session.ID, tt.prompt, tt.problems, session)
			}
		})
	}
	if got, want := string(mustRead(t, body).Entries[0].Raw), strings.Replace(body, messages, "[]", 1); got != want {
		t.Errorf("frame = %s, want %s", got, want)
	}
	checkPath(t, mustRead(t, `{"model":"m1","input":"one"}`), "typed: one\n")
}

func TestResultsPairWithTheirCalls(t *testing.T) {
	call := func(id string) string {
		return `{"type":"function_call","name":"f` + id + `","call_id":"` + id + `","arguments":"x"}` + "\n"
	}
	result := func(id string) string {
		return `{"type":"function_call_output","call_id":"` + id + `","output":"y"}` + "\n"
	}
	for name, tt := range map[string]struct {
		text, path string
		problems   []Problem
	}{
		"early result": {
			result("1") + call("1") + call("2") + result("2"),
			"call f1: x\ncall f2: x\nresult f1 unknown: y\nresult f2 unknown: y\n", nil,
		},
		"id used again": {
			result("1") + call("1") + result("1"),
			"result  unknown: y\ncall f1: x\nresult f1 unknown: y\n", []Problem{{1, "a tool result has no call"}},
		},
		"unanswered": {"\n" + call("1"), "call f1: x\n", []Problem{{2, "a tool call has no result"}}},
	} {
		got := mustRead(t, tt.text)
		if checkPath(t, got, tt.path); !slices.Equal(got.Problems, tt.problems) {
			t.Errorf("%s: problems = %v, want %v", name, got.Problems, tt.problems)
		}
	}
}

func TestRemotesOfOneRepositoryAgree(t *testing.T) {
	const shop = "example.com/acme/shop"
	for remote, want := range map[string]string{
		"git@example.com:acme/shop.git":                   shop,
		"ssh://git@Example.com:2222/acme/shop/":           shop,
		"https://me:" + "p/@ss@example.com/acme/shop.git": shop,
		"https://example.com/acme/shop?key=1":             shop,
		"/srv/git/shop.git":                               "",
		"file:///srv/shop":                                "",
		`C:\git\shop`:                                     "",
	} {
		if got := gitrepo.NormaliseRemote(remote); got != want {
			t.Errorf("gitrepo.NormaliseRemote(%q) = %q, want %q", remote, got, want)
		}
	}
}
