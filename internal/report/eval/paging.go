package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	leastLineChars = 20
	blindShare     = 0.2 // of the reused lines; an edit that lacks more is blind
	mostRereads    = 3   // before one edit
	recentHolders  = 4   // how many of the calls that had a line may be read again for it

	patchOpening = "*** Begin Patch"
)

// holder is an earlier call that wrote some lines, or whose result had them.
type holder struct{ call, result *transcript.Event }

// reusedLine is a line of an edit that stood earlier in the history.
type reusedLine struct {
	text    string
	holders []*holder
}

// paged is what the paged figures are made from.
type paged struct{ blindEdits, tokens, cached int }

// page replays the session by its own clock. Before a blind edit it reads the
// missing text again, as the agent would have to, and pays for that request.
func (s *Session) page(policy Policy, o Options) (t paged) {
	var (
		player = replay.NewPlayer(s.setup(policy, o))
		seen   visibleText
		texts  []string // for each entry that was played, re-reads included
		played int      // of the session's entries
	)
	send := func(entries []*transcript.Entry, at time.Time) transcript.View {
		request := player.Send(entries, at)
		tokens, cached := policy.sends(request)
		t.tokens, t.cached = t.tokens+tokens, t.cached+cached
		return request.View
	}
	for n, length := range s.requests {
		at, reused := s.entries[min(length, len(s.entries)-1)].Time, s.steps()[n].reused
		texts = append(texts, s.texts[played:length]...)
		view := send(s.entries[played:length], at)
		played = length
		for attempt := 0; attempt < mostRereads && len(reused) > 0; attempt++ {
			seen.replace(textsOf(view, texts))
			lost := seen.lostHolder(reused)
			if lost == nil {
				break
			}
			t.blindEdits += count(attempt == 0)
			entries := lost.reread(len(texts))
			for _, e := range entries {
				texts = append(texts, strings.Join(readable(e.Events[0]), "\n"))
			}
			view = send(entries, at)
		}
	}
	return t
}

// lostHolder gives the call that has most of the missing lines, or nil if the edit is not blind.
func (v *visibleText) lostHolder(reused []reusedLine) (best *holder) {
	missing, has := 0, map[*holder]int{}
	for _, line := range reused {
		// A patch inside a script has its quotes escaped.
		if v.has(line.text) || v.has(strings.ReplaceAll(line.text, `"`, `\"`)) {
			continue
		}
		missing++
		for _, h := range line.holders {
			has[h]++
			if has[h] > has[best] {
				best = h
			}
		}
	}
	if float64(missing) <= blindShare*float64(len(reused)) {
		return nil
	}
	return best
}

// reread gives the call and result that fetch the holder's text again: the same
// call, or a read of what an edit wrote. The serial number makes their ids new.
func (h *holder) reread(serial int) []*transcript.Entry {
	call, result := *h.call, *h.result
	if written, path, ok := editText(h.call); ok {
		arguments, _ := json.Marshal(map[string]string{"file_path": path}) // strings cannot fail
		call.Tool, call.Text = "Read", string(arguments)
		result = transcript.Event{Kind: transcript.Result, Tool: call.Tool, Text: written, Outcome: transcript.Outcome{Status: transcript.OK}}
	}
	name := fmt.Sprint("reread-", serial)
	call.CallID, result.CallID = name, name
	asked := &transcript.Entry{Role: transcript.Assistant, Reply: name, Events: []transcript.Event{call}}
	asked.Seal(name, transcript.ID{})
	result.Call = asked.ID
	answer := &transcript.Entry{Role: transcript.Tool, Events: []transcript.Event{result}}
	answer.Seal(name, asked.ID)
	return []*transcript.Entry{asked, answer}
}

// editText gives all the text in an edit's arguments, and the file that it names.
func editText(call *transcript.Event) (text, path string, isEdit bool) {
	isPatch := strings.Contains(call.Text, patchOpening)
	if !isPatch && clients.ClassOf(call.Tool) != clients.Edit {
		return "", "", false
	}
	action := clients.Describe(call)
	text, path = strings.Join(index.Arguments(call.Text), "\n"), "patched"
	if !isPatch && len(action.Changed) > 0 {
		path = action.Changed[0]
	}
	if strings.Contains(text, patchOpening+`\n`) { // it is a string in a script
		text = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\t`, "\t").Replace(text)
	}
	return text, path, isPatch || action.Class == clients.Edit
}

// findReused notes for each reply the lines that its edits took from earlier calls.
func (s *Session) findReused(steps []step) {
	holders := map[string][]*holder{}
	for n, from := range s.requests {
		to := len(s.entries)
		if n+1 < len(s.requests) {
			to = s.requests[n+1]
		}
		var answered []*holder
		calls, written, reused := map[transcript.ID]*transcript.Event{}, map[transcript.ID]map[string]bool{}, map[string]bool{}
		for _, e := range s.entries[from:to] {
			for i := range e.Events {
				switch ev := &e.Events[i]; {
				case ev.Kind == transcript.Call:
					calls[ev.ID], written[ev.ID] = ev, writtenLines(ev)
					maps.Copy(reused, written[ev.ID])
				case ev.Kind == transcript.Result && calls[ev.Call] != nil:
					answered = append(answered, &holder{calls[ev.Call], ev})
				}
			}
		}
		for _, line := range slices.Sorted(maps.Keys(reused)) {
			if len(holders[line]) > 0 {
				steps[n].reused = append(steps[n].reused, reusedLine{line, holders[line]})
			}
		}
		for _, h := range answered {
			had := codeLines(h.result.Text)
			maps.Copy(had, written[h.call.ID])
			for line := range had {
				earlier := holders[line]
				holders[line] = append(slices.Clip(earlier[max(0, len(earlier)-recentHolders+1):]), h)
			}
		}
	}
}

// writtenLines gives the lines of an edit, and none for another call.
func writtenLines(call *transcript.Event) map[string]bool {
	text, path, isEdit := editText(call)
	if !isEdit {
		return nil
	}
	lines := codeLines(text)
	delete(lines, path)
	return lines
}

// codeLines gives the lines that count, without indentation, a line number or a patch's sign.
func codeLines(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		if rest := strings.TrimLeft(line, "0123456789"); rest != line {
			line = afterMark(rest, line, "\t", "→", ":")
		}
		line = strings.TrimSpace(afterMark(line, line, "+", "-"))
		if textutil.Chars(line) >= leastLineChars && !strings.HasPrefix(line, "***") {
			lines[line] = true
		}
	}
	return lines
}

// afterMark gives what follows the mark that text starts with, or else otherwise.
func afterMark(text, otherwise string, marks ...string) string {
	for _, mark := range marks {
		if rest, ok := strings.CutPrefix(text, mark); ok {
			return rest
		}
	}
	return otherwise
}
