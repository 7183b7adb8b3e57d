package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// The task in hand is the last substantial request, and all that the user has
// said since. To take a new task for a follow-up costs a little room. To take a
// follow-up for a new task loses the real one, so doubt favours the follow-up.
const (
	substantialChars = 160
	surelyNewChars   = 1_200 // however it opens
	proposalChars    = 1_200 // the index shows no more of an answer unless it has room to spare
	titleChars       = 300   // the opening of an answer, which says what it is
	mostFiles        = 4
	mostFollowUps    = 6 // of the short ones, which the index also has whole
)

var (
	followsUp = textutil.Pattern(`(?i)^\W*(no|nope|not|yes|yeah|yep|ok|okay|sure|wait|stop|actually|also|and|but|oh|oops|sorry|hmm+|instead|` +
		`still|again|continue|go|proceed|do not|don'?t|that|it|its|one more|almost|wrong|correction|why|i (meant|said|mean)|you)\b`)
	// A go-ahead agrees to the agent's last answer, or chooses from it.
	goesAhead = textutil.Pattern(`(?i)^\W*(yes|yeah|yep|sure|agreed?|approved?|lgtm|(sounds|looks) good|(ok|okay|y|go|\d)\W*$)|` +
		`\b(go (ahead|for it|with)|proceed|(do|implement|apply|build|execute) (it|that|this|them|those|all|both|the plan|#?\d)|(option|approach) #?\w)\b`)
	// An answer that calls itself a plan is what any follow-up builds on.
	titledPlan = textutil.Pattern(`(?im)^(#+ |\*\*).*\bplan\b|\b(here['’]s|here is) (the|my|a) (\w+ )?plan\b`)
	document   = textutil.Pattern(`(?i)[\w./~\\-]*\w\.(md|markdown|mdx|txt|rst|adoc|org)\b`)
	// A document is the thing to do if the words before it, or its own path, say so.
	assigns = textutil.Pattern(`(?i)\b(implement\w*|follow\w*|execute|carry out|work (through|on|from)|do|build|complete|continue|resume|` +
		`per|according to|described|specified|steps|instructions)\b|plan|spec|task|todo|issue|ticket|prd|handoff|brief`)
)

// task is the part of a ledger that follows the task in hand.
type task struct {
	start, lastStart int   // the entries at which it and the one before it were asked for
	asked            []int // the entries in which the user has spoken since, that first one too
	weighty          []int // those of them that are substantial
	files            []string
	edited           map[string]int // where each of files was last changed

	afterReply   int      // the entry after the latest reply
	midWork      bool     // that reply made calls, so what the user says next steers it
	proposal     standing // a plan in that reply, which the user has yet to answer
	answer       standing // its text, if that is long enough to be a plan in plain words
	answerIsPlan bool     // it says so itself
	agreed       bool     // the task in hand has had a go-ahead for such an answer
	command      standing // the latest that the user ran
}

func (l *ledger) readReply(p *Path, e *transcript.Entry) {
	if p.nodes[l.read].startsIteration {
		l.midWork, l.proposal, l.answer = false, standing{}, standing{}
	}
	l.afterReply = l.read + 1
	for j := range e.Events {
		switch ev := &e.Events[j]; {
		case ev.Kind == transcript.Call:
			l.midWork = true
			l.noteEdit(ev)
		case ev.Kind == transcript.Message && clients.ProposesPlan(ev.Text):
			l.proposal = standing{at: l.read, event: j, to: len(ev.Text), class: material, authority: ofUser, key: "proposed plan", label: "proposed plan"}
		case ev.Kind == transcript.Message && textutil.Chars(ev.Text) > proposalChars:
			l.answer = standing{at: l.read, event: j, to: len(ev.Text), class: material, authority: ofUser, label: "the agent's proposal"}
			l.answerIsPlan = titledPlan().MatchString(textutil.Head(ev.Text, titleChars))
		}
	}
}

// readRequest lists what the user typed or attached in the entry that is being read.
func (l *ledger) readRequest(e *transcript.Entry) {
	if !typed(e) {
		return
	}
	var words strings.Builder
	attached := false
	for j := range e.Events {
		ev := &e.Events[j]
		if ev.Purged || ev.Origin != transcript.Typed && ev.Origin != transcript.Command {
			continue
		}
		n := clients.Notice{To: len(ev.Text), Key: ownKey(e, j, -1), Label: "the user's message"}
		if ev.OpaqueTokens > 0 {
			attached, n.Label = true, "attachment"
			l.add(e, j, material, n)
			continue
		}
		words.WriteString(clients.Words(ev.Text))
		l.add(e, j, request, n)
	}
	l.ask(words.String(), l.midWork, attached)
}

// commandIsRequest notes that the latest command has a prompt behind it, and so sets a task.
func (l *ledger) commandIsRequest(e *transcript.Entry) {
	c := l.command
	c.class, c.authority, c.key, c.label = request, ofUser, ownKey(e, 0, -2), "the user's command"
	l.items = append(l.items, c)
	l.begin()
	l.asked = append(l.asked, c.at)
}

// ask notes that the user has spoken, to set a new task or to steer the one in hand.
func (l *ledger) ask(words string, midWork, attached bool) {
	chars, files := textutil.Chars(words), taskFiles(words)
	substantial := chars >= substantialChars || attached || len(files) > 0
	switch {
	case len(l.asked) == 0 || substantial && !midWork && (chars >= surelyNewChars || !followsUp().MatchString(words)):
		l.begin()
	case l.proposal.key != "":
		l.items, l.proposal = append(l.items, l.proposal), standing{}
	case l.answer.to == 0 || l.midWork:
	case goesAhead().MatchString(words):
		l.keepAnswer()
		l.agreed = true
	case l.answerIsPlan:
		l.keepAnswer()
	}
	if !slices.Contains(l.asked[max(0, len(l.asked)-1):], l.read) {
		l.asked = append(l.asked, l.read)
	}
	if substantial {
		l.weighty = append(l.weighty, l.read)
	}
	l.files = append(l.files, files...)
	l.files = l.files[max(0, len(l.files)-mostFiles):]
}

// keepAnswer lists the answer that the user has just taken up. The first of a task
// to get a go-ahead is likely its plan and stays. Any other gives way to the next.
func (l *ledger) keepAnswer() {
	l.answer.key = "first proposal"
	if l.agreed {
		l.answer.key = "latest proposal"
	}
	l.items, l.answer = append(l.items, l.answer), standing{}
}

// begin starts a task with all that has come since the latest reply.
func (l *ledger) begin() {
	if l.afterReply > l.start {
		l.lastStart, l.start = l.start, l.afterReply
		l.asked, l.weighty, l.files, l.edited, l.agreed = nil, nil, nil, nil, false
	}
}

// isInHand reports whether the user's words in entry i are the task, or a follow-up that is substantial or new.
func (t *task) isInHand(i int) bool {
	_, weighty := slices.BinarySearch(t.weighty, i)
	return len(t.asked) > 0 && i >= t.start && (weighty || i <= t.asked[0] || i >= t.asked[max(0, len(t.asked)-mostFollowUps)])
}

// taskFiles gives the names of the documents that a request sets as the thing to do.
func taskFiles(words string) (names []string) {
	const leadBytes = 60
	for _, at := range document().FindAllStringIndex(textutil.Head(words, surelyNewChars), mostFiles) {
		if assigns().MatchString(words[max(0, at[0]-leadBytes):at[1]]) {
			names = append(names, path.Base(strings.ReplaceAll(words[at[0]:at[1]], `\`, "/")))
		}
	}
	return names
}

// readTaskFile lists a result that is the text of such a document.
func (l *ledger) readTaskFile(e *transcript.Entry, j int, call *transcript.Event) {
	ev := &e.Events[j]
	for _, name := range l.files {
		if !strings.Contains(call.Text, name) {
			continue
		}
		if _, key := clients.FilesRead(call, ev, name); key != "" {
			l.add(e, j, material, clients.Notice{To: len(ev.Text), Label: taskFileLabel, Name: name, Key: key, Imitable: true})
			return
		}
	}
}

const taskFileLabel = "file of the task"

func (l *ledger) noteEdit(call *transcript.Event) {
	for _, name := range l.files {
		isFile := func(changed string) bool { return strings.HasSuffix(changed, name) }
		if strings.Contains(call.Text, name) && slices.ContainsFunc(clients.Describe(call).Changed, isFile) {
			if l.edited == nil {
				l.edited = map[string]int{}
			}
			l.edited[name] = l.read
		}
	}
}
