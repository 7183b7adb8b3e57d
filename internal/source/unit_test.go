package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/transcript"
)

// unitFormats have sessions that are whole documents or many files.
var unitFormats = []string{"opencode", "openhands", "swe-agent", "mini-swe-agent", "atif"}

// checkCorpusUnits checks the units of the files for which calls has a count.
func checkCorpusUnits(t *testing.T, dir string, calls map[string]int) {
	owners := map[string]string{}
	for _, u := range Gather(slices.Collect(maps.Keys(calls))) {
		name, _ := filepath.Rel(dir, u.Path)
		t.Run(name, func(t *testing.T) {
			got, want, size := readUnit(t, u.Files...), 0, 0
			// Only layout lies between the entries.
			content := func(data []byte) int {
				return len(bytes.Join(bytes.Fields(data), nil)) - bytes.Count(data, []byte(","))
			}
			for _, file := range u.Files {
				data := bytes.TrimSpace(readFile(t, file))
				want, size = want+calls[file], size+content(data)
				if data[0] == '[' {
					size -= len("[]")
				}
			}
			for _, e := range allEntries(got) {
				size -= content(e.Raw)
			}
			if size != 0 {
				t.Errorf("the entries lack %d bytes, want 0", size)
			}
			switch filepath.Base(name) {
			case "exmp04_atif.json": // four members are named function_name, but three of them are ancestry
				want = 1
			case "6e44b9__sweagenttestrepo-1c2844.traj": // the closing submit is in the trajectory alone
				want--
			}
			if n := count(allEntries(got), transcript.Call); n != want || got.Unknown != 0 {
				t.Errorf("%d calls and %d unknown records, want %d and 0", n, got.Unknown, want)
			}
			s := got.Session
			if !strings.HasPrefix(name, s.Agent+string(filepath.Separator)) || owners[s.ID] != "" {
				t.Errorf("agent %q and an id shared with %q, want the folder's agent and an id of its own", s.Agent, owners[s.ID])
			}
			owners[s.ID] = name
		})
	}
}

func fixtureOf(t *testing.T, format string) fixture {
	t.Helper()
	all := fixtures(t)
	return all[slices.IndexFunc(all, func(f fixture) bool { return f.format == format })]
}

func saveAs(t *testing.T, text string, path ...string) string {
	t.Helper()
	file := filepath.Join(path...)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return file
}

// readUnit reads the one session that files belong to.
func readUnit(t *testing.T, files ...string) *Transcript {
	t.Helper()
	var all []*Transcript
	for _, u := range Gather(files) {
		for got, err := range u.Read() {
			if err != nil {
				t.Fatal(err)
			}
			if checkLaws(t, got); got.Session.Source.Path != u.Path {
				t.Errorf("source path = %q, want %q", got.Session.Source.Path, u.Path)
			}
			all = append(all, got)
		}
	}
	if len(all) != 1 {
		t.Fatalf("%d sessions, want 1", len(all))
	}
	return all[0]
}

func TestAnyPartFindsItsSessionOrNamesTheFolder(t *testing.T) {
	dir := t.TempDir()
	parts := map[string][]string{}
	for i, line := range fixtureOf(t, "openhands").lines() {
		parts["openhands"] = append(parts["openhands"], saveAs(t, pretty(line), dir, "talk", "events", fmt.Sprintf("event-%d-ab.json", i+5)))
	}
	parts["openhands"] = append(parts["openhands"],
		saveAs(t, fixtureOf(t, "openhands").array(), dir, "talk", "event_cache", "0-25.json"),
		saveAs(t, `{"agent":{"llm":{"model":"m1"}}}`, dir, "talk", openHandsState))
	var message string
	for _, line := range fixtureOf(t, "opencode").lines() {
		id := parseObject([]byte(line)).text("id")
		folder := "session/p"
		switch id[:3] {
		case "msg":
			folder, message = "message/ses_a", id
		case "prt":
			folder, line = "part/"+message, `{"sessionID":"ses_a","messageID":"`+message+`",`+line[1:]
		}
		parts["opencode"] = append(parts["opencode"], saveAs(t, pretty(line), dir, folder, id+".json"))
	}
	for format, files := range parts {
		want := fixtureOf(t, format).path
		got := readUnit(t, files...)
		if checkPath(t, got, want); got.Session.Model != "m1" || got.Session.Folder != "/srv/app" {
			t.Errorf("%s: session = %+v, want m1 in /srv/app", format, got.Session)
		}
		for _, file := range files[:4] {
			checkPath(t, readUnit(t, file), want)
			if _, err := readPath(file); !errors.Is(err, ErrNotRecognised) || !strings.Contains(err.Error(), "import the folder") {
				t.Errorf("%s alone: error = %v, want one that names the folder", file, err)
			}
		}
	}
}

func TestSidecarGoesWithItsTranscript(t *testing.T) {
	dir, f := t.TempDir(), fixtureOf(t, "claude-code")
	checkPath(t, readUnit(t, saveAs(t, "{}", dir, "agent-a.meta.json"), saveAs(t, f.text, dir, "agent-a.jsonl")), f.path)
}

func folderContent(t *testing.T, dir string) map[string]string {
	t.Helper()
	content := map[string]string{}
	names, _ := fs.Glob(os.DirFS(dir), "*")
	for _, name := range names {
		content[filepath.Join(dir, name)] = string(readFile(t, filepath.Join(dir, name)))
	}
	return content
}

func TestDatabaseIsReadWithoutAWrite(t *testing.T) {
	dir, f := t.TempDir(), fixtureOf(t, "opencode")
	db, err := sqlite3.Open(filepath.Join(dir, "opencode.db"))
	if err != nil {
		t.Fatal(err)
	}
	script := `PRAGMA journal_mode=wal;
		CREATE TABLE session(id, project_id, parent_id, directory, revert, time_created);
		CREATE TABLE message(id, session_id, time_created, data);
		CREATE TABLE part(id, message_id, data);
		INSERT INTO session VALUES('ses_a', 'p', 'ses_0', '/srv/app', NULL, 1750000000000);`
	var message string
	for i, line := range f.lines()[1:] {
		id, data := line[7:12], "{"+line[14:]
		if strings.HasPrefix(id, "msg") {
			message = id
			script += fmt.Sprintf("INSERT INTO message VALUES('%s', 'ses_a', %d, '%s');", id, i, data)
		} else {
			script += fmt.Sprintf("INSERT INTO part VALUES('%s', '%s', '%s');", id, message, data)
		}
	}
	want := mustRead(t, f.text)
	for _, step := range []func() error{func() error { return db.Exec(script) }, db.Close} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
		before := folderContent(t, dir)
		got := readUnit(t, slices.Collect(maps.Keys(before))...)
		if !slices.Equal(ids(got.Path), ids(want.Path)) || got.Session.Parent != "ses_0" {
			t.Errorf("parent %q and path\n%swant ses_0 and the ids of\n%s", got.Session.Parent, outline(got.Path), f.path)
		}
		if !maps.Equal(folderContent(t, dir), before) {
			t.Error("reading changed the database's folder")
		}
	}
}

func TestOpencodeGivesDetailsAndHonoursARevert(t *testing.T) {
	got := mustRead(t, strings.Replace(fixtureOf(t, "opencode").text, `"p",`, `"p","revert":{"messageID":"msg_3"},`, 1))
	if s := got.Session; s.Folder != "/srv/app" || s.Model != "m1" || len(got.Path) != 7 {
		t.Fatalf("session %+v with %d entries on its path, want /srv/app, m1 and 7", s, len(got.Path))
	}
	if e := got.Path[4]; e.Events[0].DisplayChars != 7 || !e.Time.Equal(time.UnixMilli(1750000004000)) {
		t.Errorf("result has %d display characters and time %v, want 7 and the tool's end", e.Events[0].DisplayChars, e.Time)
	}
}

func TestDocumentKeepsItsFrameAndSurvivesACut(t *testing.T) {
	for format, frame := range map[string]string{
		"opencode":       `{"info":{"id":"ses_a","time":{"created":1}},"messages":[],"x":1}`,
		"swe-agent":      `{"trajectory":[{}],"history":[],"info":{}}`,
		"mini-swe-agent": `{"info":{"mini_version":"2"},"messages":[],"instance_id":"a__b-1"}`,
		"atif":           `{"schema_version":"ATIF-v1.7","steps":[],"notes":"n"}`,
	} {
		f := fixtureOf(t, format)
		text := strings.Replace(frame, "[]", f.array(), 1)
		got, size := mustRead(t, text), len(f.lines())-1 // the commas
		checkPath(t, got, f.path)
		checkPath(t, mustRead(t, pretty(text)), f.path)
		for _, e := range got.Entries {
			size += len(e.Raw)
		}
		if first := got.Entries[0]; string(first.Raw) != frame || !first.Bookkeeping() || size != len(text) {
			t.Errorf("%s: first entry %s and %d bytes, want the frame and %d", format, first.Raw, size, len(text))
		}
		for n := len(text) / 2; n < len(text); n++ {
			if cut := mustRead(t, text[:n]); len(cut.Problems) == 0 || len(cut.Path) == 0 || !strings.HasPrefix(f.path, outline(cut.Path)) {
				t.Fatalf("%s cut at %d: problems %v and path\n%swant a problem and a start of the path", format, n, cut.Problems, outline(cut.Path))
			}
		}
	}
}

func TestRunsThatOpenAlikeHaveTheirOwnIDs(t *testing.T) {
	for _, format := range []string{"swe-agent", "mini-swe-agent", "atif"} {
		dir, text := t.TempDir(), fixtureOf(t, format).text
		a, b := readUnit(t, saveAs(t, text, dir, "1", "run.traj")), readUnit(t, saveAs(t, text, dir, "2", "run.traj"))
		if a.Session.ID == b.Session.ID {
			t.Errorf("%s: both runs are %s, want two ids", format, a.Session.ID)
		}
	}
}

func TestATIFLinksContinuationsAndSubagents(t *testing.T) {
	dir := t.TempDir()
	run := func(rest string) string {
		return `{"schema_version":"ATIF-v1.7","session_id":"s","steps":[{"source":"user","message":"Go"}]` + rest + "}"
	}
	first := readUnit(t, saveAs(t, run(`,"continued_trajectory_ref":"t.cont-1.json","subagent_trajectories":[`+run("")+"]"), dir, "t.json"))
	next := readUnit(t, saveAs(t, run(""), dir, "t.cont-1.json"))
	for _, s := range []transcript.Session{next.Session, first.Subagents[0].Session} {
		if s.Parent != first.Session.ID || s.ID == s.Parent {
			t.Errorf("session %q has parent %q, want another, %q", s.ID, s.Parent, first.Session.ID)
		}
	}
}
