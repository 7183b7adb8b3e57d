package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
)

// rig is a new store and a new home folder.
type rig struct {
	*testing.T
	*engine.Engine
	home string
}

func newRig(t *testing.T) rig {
	r := rig{T: t, home: t.TempDir()}
	for _, variable := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "XDG_DATA_HOME",
		"GEMINI_CLI_HOME", "QWEN_HOME", "KIMI_SHARE_DIR", "KIMI_CODE_HOME", "DSH_HOME", "COPILOT_HOME",
	} {
		t.Setenv(variable, "")
	}
	t.Setenv("HOME", r.home)
	t.Setenv("USERPROFILE", r.home)
	return r.fresh()
}

// fresh gives another store over the same home folder.
func (r rig) fresh() rig {
	e, err := engine.Open(r.Context(), filepath.Join(r.TempDir(), "store.db"))
	r.ok(err)
	r.Cleanup(func() { e.Close() })
	return rig{r.T, e, r.home}
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// write puts a file in Claude Code's folder.
func (r rig) write(name, text string) string {
	path := filepath.Join(r.home, ".claude", "projects", "p", name)
	r.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	r.ok(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r rig) run(paths ...string) (added int, reports []Report) {
	r.Helper()
	im := Importer{Engine: r.Engine, Report: func(report Report) {
		reports = append(reports, report)
		for _, s := range report.Sessions {
			added += s.Added
		}
	}}
	r.ok(im.Run(r.Context(), paths))
	return added, reports
}

func (r rig) reader() recall.Reader { return r.Reader(store.Scope{All: true}) }

func (r rig) hits(query string) []recall.Hit {
	r.Helper()
	hits, err := r.reader().Search(r.Context(), recall.SearchRequest{Query: query})
	r.ok(err)
	return hits.Hits
}

// state gives each session's leaf, and the ids of its entries.
func (r rig) state() map[string][]string {
	sessions, err := r.Store().Sessions(r.Context(), "")
	r.ok(err)
	state := map[string][]string{}
	for _, s := range sessions {
		state[s.ID] = []string{s.Leaf.String()}
		for e, err := range r.Store().Entries(r.Context(), "", s.ID) {
			r.ok(err)
			state[s.ID] = append(state[s.ID], e.ID.String())
		}
	}
	return state
}

// claude writes a session whose messages take turns, the user's first.
func claude(session, fields string, contents ...string) (text string) {
	parent := "null"
	for i, content := range contents {
		role, id := []string{"user", "assistant"}[i%2], strconv.Quote(fmt.Sprint("u", i))
		text += fmt.Sprintf(`{"type":%q,"uuid":%s,"parentUuid":%s,"sessionId":%q,%s"message":{"role":%q,"content":%s}}`+"\n",
			role, id, parent, session, fields, role, content)
		parent = id
	}
	return text
}

func call(id, input string) string {
	return fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":"Bash","input":%s}]`, id, input)
}

func result(id, text string) string {
	return fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q}]`, id, text)
}
