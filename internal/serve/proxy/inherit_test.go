package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

const clientSummary = "This session is being continued from a previous conversation. We were mending the parser."

// use has the model make one call, and answers it.
func (a *agent) use(tool, arguments, result string) {
	a.will(calls("", fake.Call{Name: tool, Arguments: arguments}))
	a.ask()
	a.answer(result)
}

func (a *agent) replace(old, text string) {
	a.use("Edit", fmt.Sprintf(`{"file_path":"/w/parse.go","old_string":%q,"new_string":%q}`, old, text), "done")
}

// compacted gives an agent that has read and edited a file, and whose client has then compacted.
func (r *rig) compacted(session string) *agent {
	a := r.agent(session)
	a.tools = []string{"shell", "Read", "Edit"}
	a.use("Read", `{"file_path":"/w/parse.go"}`, "1\tpackage parse // "+privateName+"\n2\tconst deepestNesting = 10\n3\tconst longestToken = 80\n")
	a.replace("deepestNesting = 10", "deepestNesting = 64")
	a.will(says("We were mending the parser."))
	a.say("Sum up.").ask()
	a.messages = nil
	return a.say(clientSummary)
}

func TestTheWorkingSetOutlivesTheClientsOwnCompaction(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.compacted("s")
		if r.streamed {
			r.restart()
		}
		a.replace("longestToken = 80", "longestToken = 200")
		r.wantIn("the first view", r.last().Request.Text(), privateName+"\nconst deepestNesting = 64\nconst longestToken = 80")

		r.restart()
		for !strings.Contains(r.last().Request.Text(), foldMarker) {
			a.work(1)
		}
		r.wantIn("the first fold", r.last().Request.Text(), privateName+"\nconst deepestNesting = 64\nconst longestToken = 200")
		r.wantNotIn("the first fold", r.last().Request.Text(), "const longestToken = 80")
		r.wantClean()
	})
}

func TestAPurgeReachesInheritedFiles(t *testing.T) {
	r := newRig(t, "anthropic", false)
	a := r.compacted("s").work(1)
	r.wantIn("the view", r.last().Request.Text(), privateName)
	r.purge()
	for range 2 * enoughToFold {
		a.work(1)
		r.wantNotIn("a view after the purge", r.last().Request.Text(), privateName)
	}
	r.wantNotIn("the store", r.onDisk(), privateName)
}

func TestAConversationWithoutASessionHeaderInheritsNoFiles(t *testing.T) {
	r := newRig(t, "chat", false)
	a := r.compacted("")
	a.messages = nil
	a.say("Mend the build, and never touch the vendor folder.").say(clientSummary).work(1)
	r.wantNotIn("the view", r.last().Request.Text(), privateName)
}
