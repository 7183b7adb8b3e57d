package plan_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var update = flag.Bool("update", false, "rewrite the output in testdata")

// TestCases runs the scripts in testdata. A line is a comment (#), a command,
// or the expected output of the command above it (|), which -update rewrites.
//
//	new KEY=VALUE...           start a conversation; see chat.set for the keys
//	set KEY=VALUE...           change its settings
//	user|agent|command TEXT    add a message, or the output of the user's own command
//	call TOOL ARGS => OUTCOME TEXT
//	                           add a call and its result: ok, denied, unknown or an exit code
//	work WINDOW                read files, planning each view, until that window opens
//	rewind N                   take back the last N entries
//	view                       plan, and print one line for each item
//	fold [HEADING]             plan, and print the fold's marker or one section of its index
//	last                       plan, and print the last item whole
//
// In a text, \n is a line break and {prose N} is about N characters of filler.
// In output, r-#5 is the ref of the first event in entry 5.
func TestCases(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.ReplaceAll(string(data), "\r\n", "\n")
			got := runScript(t, want)
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
				return
			}
			gotLines, wantLines := strings.Split(got+"\x00", "\n"), strings.Split(want+"\x00", "\n")
			for i := range min(len(gotLines), len(wantLines)) {
				if gotLines[i] != wantLines[i] {
					t.Fatalf("%s:%d:\n got %s\nwant %s\nRun with -update and read the diff.", file, i+1, gotLines[i], wantLines[i])
				}
			}
		})
	}
}

// runScript gives the script with the output that its commands have now.
func runScript(t *testing.T, script string) string {
	var b strings.Builder
	var c *chat
	for line := range strings.Lines(script) {
		if line[0] == '|' {
			continue
		}
		b.WriteString(line)
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "" || name[0] == '#' {
			continue
		}
		if name == "new" {
			c, name = newChat(t, plan.DefaultBudget), "set"
		}
		for output := range strings.Lines(c.withPositions(c.do(name, rest))) {
			b.WriteString(strings.TrimRight("| "+output, " \n") + "\n")
		}
	}
	return b.String()
}

// do runs one command and gives its output.
func (c *chat) do(name, rest string) string {
	switch name {
	case "set":
		for setting := range strings.FieldsSeq(rest) {
			key, value, _ := strings.Cut(setting, "=")
			c.set(key, value)
		}
	case "user":
		c.user(c.expand(rest))
	case "agent":
		c.agent(c.expand(rest))
	case "command":
		c.add(transcript.User, transcript.Event{Kind: transcript.Message, Origin: transcript.Command, Text: c.expand(rest)})
	case "call":
		c.run(c.parseCall(rest))
	case "work":
		c.workUntil(c.number(rest))
	case "rewind":
		c.call.Sent = len(c.path.Entries()) - c.number(rest)
		c.path = c.path.Fork(c.call.Sent)
	case "view":
		return outline(c.try())
	case "fold":
		return foldSection(foldText(c.next().View), rest)
	case "last":
		view := c.next().View
		return texts(view)[len(view)-1]
	default:
		c.tb.Fatalf("unknown command %q", name)
	}
	return ""
}

func (c *chat) set(key, value string) {
	switch key {
	case "budget":
		c.settings.Budget = c.number(value)
	case "mode":
		c.settings.Mode = plan.Mode(value)
	case "spill":
		c.settings.Spill.Chars = c.number(value)
	case "preview":
		c.settings.Spill.Preview = c.number(value)
	case "reach":
		c.call.Reach = map[string]plan.Reach{"tools": plan.ByTools, "shell": plan.ByToolsOrShell, "asking": plan.ByAsking}[value]
	default:
		c.tb.Fatalf("unknown setting %q", key)
	}
}

func (c *chat) number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		c.tb.Fatal(err)
	}
	return n
}

var prosePattern = regexp.MustCompile(`\{prose (\d+)\}`)

func (c *chat) expand(text string) string {
	return prosePattern.ReplaceAllStringFunc(strings.ReplaceAll(text, `\n`, "\n"), func(match string) string {
		return prose(len(c.path.Entries()), c.number(prosePattern.FindStringSubmatch(match)[1]))
	})
}

func (c *chat) parseCall(text string) use {
	call, result, _ := strings.Cut(text, " => ")
	name, args, _ := strings.Cut(call, " ")
	outcome, output, _ := strings.Cut(result, " ")
	u := tool(name, args, c.expand(output))
	switch outcome {
	case "ok":
	case "denied":
		u.outcome.Status = transcript.Denied
	case "unknown":
		u.outcome = transcript.Outcome{}
	default:
		u.outcome = transcript.Exited(c.number(outcome))
	}
	return u
}

// withPositions names each ref by its entry, so that a reader can follow it.
func (c *chat) withPositions(text string) string {
	for i, e := range c.path.Entries() {
		text = strings.ReplaceAll(text, string(e.Events[0].Ref), fmt.Sprint("r-#", i))
	}
	return text
}

func outline(next plan.Plan, err error) string {
	var b strings.Builder
	fmt.Fprintf(&b, "window %d, new records: %d\n", next.Window, len(next.New))
	if err != nil {
		fmt.Fprintln(&b, "error:", err)
	}
	for i, text := range texts(next.View) {
		text, _, _ = strings.Cut(text, "\n")
		if it := next.View[i]; it.Record != nil {
			fmt.Fprintf(&b, "%s: %s\n", it.Record.Kind, text)
		} else {
			fmt.Fprintf(&b, "%d %s: %s\n", it.Position, it.Entry.Role, textutil.Clip(text, 60))
		}
	}
	return b.String()
}

// foldSection gives the section whose heading starts that way, or for "" all before the first.
func foldSection(fold, heading string) string {
	for i, section := range strings.Split(strings.TrimSuffix(fold, "```"), "\n=== ") {
		if strings.HasPrefix(section, heading) && (i == 0) == (heading == "") {
			return section
		}
	}
	return "(no such section)"
}
