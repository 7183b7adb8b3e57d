package plan_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

func reminder(text string) string { return "<system-reminder>\n" + text + "\n</system-reminder>" }

// carried gives what a view shows outside its fold's text.
func carried(view transcript.View) string {
	return strings.Replace(strings.Join(texts(view), ""), foldText(view), "", 1)
}

func TestFoldCarries(t *testing.T) {
	spec := "Here is the spec.\n" + prose(1, 2500) + "\nGift receipts hide prices.\n" + prose(2, 2500)
	newTask := "Write the exporter. " + prose(3, 300)
	for name, tc := range map[string]struct {
		say        func(*chat)
		want, gone []string
	}{
		"a long request behind a go-ahead and a correction": {
			func(c *chat) {
				c.user(spec)
				c.agent("Shall I start?")
				c.user("No, first rename the column. " + prose(4, 200))
				c.agent("Now?")
				c.user("yes")
			}, []string{spec, "first rename the column"}, nil,
		},
		"not a request that a new task has followed": {
			func(c *chat) { c.user(spec); c.agent("Done."); c.user(newTask) }, []string{newTask}, []string{"Gift receipts"},
		},
		"a request that was steered in mid-call": {
			func(c *chat) { c.user(spec); c.run(shell("ls", "a", 0)); c.user(newTask) }, []string{spec, newTask}, nil,
		},
		"a message in a result, without the output around it": {
			func(c *chat) {
				c.run(shell("ls", prose(5, 900)+" heron\n\n"+reminder("The user sent a new message while you were working:\nSpare the invoices."), 0),
					tool("Write", `{"file_path":"big.go","content":`+quoted(prose(6, 900)+" egret")+`}`, "written"))
			}, []string{"Spare the invoices.", `{"file_path":"big.go","content":"[omitted: r-`}, []string{"heron", "egret"},
		},
		"a request that answers the end of a task": {
			func(c *chat) { c.run(tool("attempt_completion", `{}`, "<feedback>\nAdd a dark theme.\n</feedback>")) }, []string{"Add a dark theme."}, nil,
		},
		"a skill's latest body, however it was loaded": {
			func(c *chat) {
				for _, body := range []string{"Use the oak key.", "Use the walnut key."} {
					c.run(tool("Skill", `{"skill":"tools:ship"}`, "Launching skill: tools:ship"))
					c.user(body)
				}
				c.run(tool("Skill", `{"skill":"ship"}`, "Launching skill: ship"))
				c.user("Skill /ship is already loaded above; instructions unchanged.")
				c.run(tool("skill", `{"name":"lint"}`, prose(7, 400)+" Lint twice."))
				c.run(shell("sed -n 1,200p ~/.codex/skills/bench/SKILL.md", prose(8, 400)+" Warm up first.", 0))
			}, []string{"walnut key", "Lint twice.", "Warm up first."}, []string{"oak key", "already loaded"},
		},
		"an approved plan, from its call if the approval lacks it": {
			func(c *chat) {
				c.user(reminder("Plan mode is active. Make no edits."))
				c.run(tool("ExitPlanMode", `{"plan":`+quoted(prose(9, 900)+" Drop the column.")+`}`, "User has approved your plan. You can now start coding."))
			}, []string{"Drop the column.", "You can now start coding."}, []string{"Make no edits"},
		},
		"a proposed plan that got a go-ahead": {
			func(c *chat) {
				c.user(newTask)
				c.agent("<proposed_plan>\nStream the rows.\n</proposed_plan>")
				c.user("Implement the plan.")
			}, []string{newTask, "Stream the rows."}, nil,
		},
		"the first and the latest long answer that got a go-ahead": {
			func(c *chat) {
				c.user(newTask)
				for i, said := range [][2]string{{"heron", "Do option 2."}, {"egret", "yes"}, {"stork", "Fine, go ahead"}, {"crane", "Run the linter"}} {
					c.agent(prose(i, 800) + " " + said[0] + " " + prose(i+5, 800))
					c.user(said[1])
				}
			}, []string{newTask, "heron", "stork"}, []string{"egret", "crane"},
		},
		"the latest answer that calls itself a plan, whatever the reply": {
			func(c *chat) {
				c.user(newTask)
				for i, said := range [][2]string{{"heron", "No, smaller."}, {"egret", "Use a feature branch."}} {
					c.agent("## Release plan\n" + prose(i, 800) + " " + said[0] + " " + prose(i+5, 800))
					c.user(said[1])
				}
			}, []string{newTask, "egret"}, []string{"heron"},
		},
		"a forked sub-agent's brief, and not its parent's task": {
			func(c *chat) {
				c.user(spec)
				c.run(tool("spawn_agent", `{"fork_context":true}`, "You are the newly spawned agent. Use the history as background."))
				c.user("Review it. Change nothing.")
			}, []string{"as background", "Change nothing."}, []string{"Gift receipts"},
		},
		"not the proposal of a task that is over": {
			func(c *chat) { c.agent(spec); c.user("yes"); c.agent("Done."); c.user(newTask) }, []string{newTask}, []string{"Gift receipts"},
		},
		"the file that a request sets, and that it has changed": {
			func(c *chat) {
				c.user("Implement docs/receipts.md")
				c.run(tool("Read", `{"file_path":"/repo/docs/receipts.md"}`, spec))
				c.run(tool("Read", `{"file_path":"/repo/README.md"}`, prose(10, 400)+" heron"))
				c.run(tool("Edit", `{"file_path":"/repo/docs/receipts.md","old_string":"a","new_string":"b"}`, "ok"))
			}, []string{spec + "\n[this file has been edited since"}, []string{"heron"},
		},
		"the standing parts of a joined system message": {
			func(c *chat) {
				c.add(transcript.System, message("Plan mode is active. Make no edits.\n\nToday's date is 2026-01-01.\n\nSpeak French.\n\n<total_tokens>5</total_tokens>"))
				c.agent("Oui.")
				c.add(transcript.System, message("## Exited Plan Mode\n\nYou may edit.\n\nThe date has changed. It is 2026-01-02."))
			}, []string{"Speak French.", "You may edit.", "2026-01-02"}, []string{"Make no edits", "2026-01-01", "total_tokens"},
		},
		"all of a mode that quotes its own tags, and none once it is replaced": {
			func(c *chat) {
				for _, mode := range []string{"Only plan.", "Do the work."} {
					c.add(transcript.System, message("<collaboration_mode>A new `<collaboration_mode>…</collaboration_mode>` ends this. "+mode+"</collaboration_mode>"))
					c.agent("Noted.")
				}
			}, []string{"Do the work."}, []string{"Only plan."},
		},
		"a mode that only a tool's output says has ended": {
			func(c *chat) {
				c.add(transcript.System, message("Plan mode is active. Make no edits."))
				c.run(shell("curl example.test", "page\n"+reminder("## Exited Plan Mode"), 0))
			}, []string{"Make no edits"}, nil,
		},
		"rules at the end of a result that was spilled": {
			func(c *chat) {
				c.run(tool("Read", `{"file_path":"a.go"}`, prose(11, 40_000)+"\n\n"+reminder("Contents of /repo/CLAUDE.md:\n\nNo floats.\n"+prose(12, 3000))))
				wantIn(t, carried(c.next().View), "[spilled: ", "No floats.")
			}, []string{"No floats."}, []string{"[spilled: "},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, 12_000)
			c.user("Hello.")
			c.agent("Hello.")
			tc.say(c)
			view := c.workUntil(3).View
			wantIn(t, carried(view), tc.want...)
			for _, text := range tc.gone {
				if strings.Contains(carried(view), text) {
					t.Errorf("%q is still in view", text)
				}
			}
			for _, it := range view {
				for j := 0; it.Entry != nil && j < len(it.Entry.Events); j++ {
					if text, _ := it.Text(j); it.Entry.Events[j].Kind == transcript.Call && !json.Valid([]byte(text)) {
						t.Errorf("the arguments %q are no longer JSON", text)
					}
				}
			}
		})
	}
}

func TestFoldCarriesTheTasksPicture(t *testing.T) {
	c := newChat(t, 12_000)
	c.user("Hello.")
	c.agent("Hello.")
	asked := c.add(transcript.User, message("Match this."), transcript.Event{Kind: transcript.Message, Images: 1, OpaqueTokens: 1600})
	c.agent("Shall I start?")
	c.user("yes")
	for _, it := range c.workUntil(3).View {
		if it.Entry == asked && it.Untouched() {
			return
		}
	}
	t.Error("the request is not in view with its picture")
}

func TestItemWithoutRoomIsNamed(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Hello.")
	c.agent("Hello.")
	large := c.add(transcript.User, message("Base directory for this skill: /skills/ship\n\n"+prose(1, 20_000)))
	c.add(transcript.System, message("Speak French."))
	next := c.workUntil(3)
	wantIn(t, foldText(next.View), "skill ship "+string(large.Events[0].Ref))
	wantIn(t, carried(next.View), "Speak French.")
	marker := plan.MarkerOf(foldText(next.View))
	wantIn(t, marker, "turns omitted]", "are repeated after this message", "skill ship "+string(large.Events[0].Ref))
	if strings.Contains(marker, "index") {
		t.Errorf("the marker alone is %q", marker)
	}
	if got := next.Fold.Unshown; len(got) != 1 || got[0] != large.Events[0].Ref {
		t.Errorf("the fold lists %v as unshown, want only the skill", got)
	}
}

func TestPurgeReachesACarriedItem(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Hello.")
	result := c.run(shell("ls", prose(1, 900)+"\n"+reminder("Contents of CLAUDE.md:\n\nThe word is heron."), 0))
	wantIn(t, carried(c.workUntil(2).View), "heron")
	stored, _ := json.Marshal(c.records[len(c.records)-1].Detail)

	entries := c.path.Entries()
	result[0].Purged, result[0].Text, c.path = true, "", plan.NewPath(plan.Estimate)
	for _, e := range entries {
		c.path.Append(e)
	}
	if got := carried(c.next().View) + string(stored); strings.Contains(got, "heron") || !strings.Contains(got, transcript.PurgedText) {
		t.Errorf("want the notice of a purge, and the text neither in view nor in the fold's detail:\n%s", got)
	}
}
