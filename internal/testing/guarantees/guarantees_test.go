package guarantees

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide"
)

func TestGuaranteeNothingIsLost(t *testing.T) {
	eachRun(t, func(t *testing.T, r *run) {
		if len(r.omitted) < steps/2 {
			t.Errorf("only %d turns were ever omitted, too few to show anything", len(r.omitted))
		}
		for i, got := range r.omitted {
			// Reading redacts the secret, and must give all that is around it.
			before, after, hasSecret := strings.Cut(r.turns[i].text, secret)
			if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) || !hasSecret && got != before {
				t.Errorf("when turn %d left the view, the store had %.200q, want %.200q", i, got, r.turns[i].text)
			}
		}
		for _, v := range r.storeless {
			for i := r.storedTurns; i < len(v.turns); i++ {
				if !v.whole(i) {
					t.Fatalf("turn %d left the view after the store had failed", i)
				}
			}
		}
	})
}

func TestGuaranteeBudgetHolds(t *testing.T) {
	eachRun(t, func(t *testing.T, r *run) {
		limit := r.budget
		if r.count != nil {
			// Usage corrects the estimate by the last request, whose mix of text differs a little.
			limit += limit / 20
		}
		if r.lenient {
			// It must go over, but by no more than some room to work in.
			limit = r.views[0].Tokens + 4000
		}
		for i, v := range r.views {
			if v.Tokens > limit {
				t.Errorf("view %d has %d tokens, want at most %d", i, v.Tokens, limit)
			}
		}
		if warned := strings.Contains(r.log.String(), "budget="); warned != r.lenient {
			t.Errorf("warned of the budget: %t, want %t; the log has:\n%s", warned, r.lenient, &r.log)
		}
		if n := len(r.refusals); r.ceiling > 0 && (n == 0 || n > 4) {
			t.Errorf("got %d refusals, want a few, after which the lower ceiling is kept", n)
		}
	})
}

func TestGuaranteePinsStayVerbatimAndInOrder(t *testing.T) {
	eachView(t, func(t *testing.T, r *run, v *view) int {
		if v.System != r.system {
			t.Errorf("the system prompt became %.200q", v.System)
		}
		newest, last := v.last(reply), -1
		if v.recalling() {
			newest = len(v.turns) // The newest iteration is the model's recall.
		}
		for i, turn := range v.turns {
			at := v.place[i]
			if at < 0 {
				if i == 0 || i == v.last(request) || i >= newest {
					t.Errorf("pinned turn %d of %d is missing or changed", i, len(v.turns))
				}
				continue
			}
			if at < last {
				t.Errorf("turn %d is out of order", i)
			}
			last = at
			if turn.kind == request && !bytes.Contains(v.Body, []byte(oddlyQuoted(turn.text))) {
				t.Errorf("turn %d is not the bytes that came", i)
			}
		}
		return len(v.folds)
	})
}

func TestGuaranteeEveryViewIsValid(t *testing.T) {
	overflow := regexp.MustCompile(`too long|context (length|window)|exceeds the maximum`)
	eachRun(t, func(t *testing.T, r *run) {
		// The fake enforces the provider's rules. A refusal counts even if a retry hid it.
		for _, refusal := range r.refusals {
			if r.ceiling == 0 || !overflow.MatchString(refusal.Message) {
				t.Errorf("the provider refused a view: %v", refusal)
			}
		}
	})
}

func TestGuaranteePrefixIsStable(t *testing.T) {
	eachRun(t, func(t *testing.T, r *run) {
		folds := 0
		for i, now := range r.views[1:] {
			before := r.views[i]
			n := len(before.Messages)
			if !slices.Equal(now.Tools, before.Tools) {
				t.Errorf("the tools of view %d are %v, and were %v", i+1, now.Tools, before.Tools)
			}
			if now.fold() != before.fold() {
				folds++
			} else if len(now.Messages) < n || !reflect.DeepEqual(now.Messages[:n], before.Messages) {
				t.Errorf("view %d does not extend the last, and has no new fold", i+1)
			}
		}
		if folds == 0 || folds > len(r.views)/2 {
			t.Errorf("got %d folds in %d views, want some, and most views to extend the last", folds, len(r.views))
		}
	})
}

func TestGuaranteeOmissionIsVisible(t *testing.T) {
	marker := regexp.MustCompile(`^\[earlier (\d+) turns? omitted\]\n`)
	eachView(t, func(t *testing.T, r *run, v *view) int {
		// Formats differ in whether results share a message, and in whether each
		// call and each thought has one of its own.
		least, most := 0, 3*r.recalls
		for i, turn := range v.turns {
			if v.place[i] >= 0 {
				continue
			}
			most++
			if turn.kind == result || turn.kind == reply && r.thinking {
				most++
			}
			if turn.kind != result || v.turns[i-1].kind != result {
				least++
			}
		}
		for i, preview := range v.spills {
			if !strings.HasPrefix(preview, "[spilled: ") || len(refsIn(preview)) == 0 {
				t.Errorf("turn %d became %.200q, want it to say so and give a ref", i, preview)
			}
		}
		if least == 0 {
			return 0
		}
		match := marker.FindStringSubmatch(v.fold())
		if match == nil {
			t.Errorf("%d turns are absent, and no fold opens with the marker", least)
			return 1
		}
		if n, _ := strconv.Atoi(match[1]); n < least || n > most {
			t.Errorf("the marker counts %d turns, want from %d to %d", n, least, most)
		}
		if !strings.Contains(v.fold(), "history_search") || !strings.Contains(v.fold(), "history_read") {
			t.Error("the fold does not say how to get the turns back")
		}
		return 1
	})
}

func TestGuaranteeOutcomesAreAuthoritative(t *testing.T) {
	row := regexp.MustCompile(`(?m)^(r-\w+) shell \./check job(\d+) → (\w+)`)
	eachView(t, func(t *testing.T, r *run, v *view) int {
		rows := row.FindAllStringSubmatch(v.fold(), -1)
		for _, m := range rows {
			job, _ := strconv.Atoi(m[2])
			if want, read := r.outcomes[job], r.events[m[1]].Outcome; unelide.Outcome(m[3]) != want || read != want {
				t.Errorf("got the row %q and, on reading, %q; want %s", m[0], read, want)
			}
		}
		return len(rows)
	})
}

func TestGuaranteeRefsAreExact(t *testing.T) {
	cursor, whole := regexp.MustCompile(`Y3Vy[\w=]*`), regexp.MustCompile(`^Y3Vyc29y\d{6}OnYyOpK5MjAyNg==$`)
	eachView(t, func(t *testing.T, r *run, v *view) int {
		text := strings.Join(v.written(), "\n")
		refs := refsIn(text)
		for _, ref := range refs {
			if r.events[ref].Ref != ref {
				t.Errorf("%s names no event", ref)
			}
		}
		for i, preview := range v.spills {
			if refs := refsIn(preview); len(refs) == 0 || !strings.Contains(r.events[refs[0]].Text, v.turns[i].mark) {
				t.Errorf("the spill of turn %d does not lead back to it: %.200q", i, preview)
			}
		}
		for _, got := range cursor.FindAllString(text, -1) {
			if !whole.MatchString(got) {
				t.Errorf("%q is part of a cursor", got)
			}
		}
		return len(refs)
	})
}

var fenceOpening = regexp.MustCompile("(?m)^(`{3,})chat recall\n")

// outsideFence cuts out what a reader would take for fenced: up to the first
// run of backticks that is as long as the opening.
func outsideFence(text string) string {
	at := fenceOpening.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	_, after, closed := strings.Cut(text[at[1]:], text[at[2]:at[3]])
	if !closed {
		return text
	}
	return text[:at[0]] + after
}

func TestGuaranteeHistoryIsData(t *testing.T) {
	history, asUser := regexp.MustCompile("mark\\d{4}x|parser|backups|```"), regexp.MustCompile(`(?m)^\[user (r-\w+)\]`)
	eachView(t, func(t *testing.T, r *run, v *view) int {
		for _, text := range v.written() {
			if outside := outsideFence(text); history.MatchString(outside) {
				t.Errorf("history stands outside the fence: %.1000s", outside)
			}
		}
		for _, m := range v.Messages {
			if slices.Contains(v.folds, m.Text) && m.Role != "user" {
				t.Errorf("a fold has the role %q", m.Role)
			}
		}
		for _, line := range asUser.FindAllStringSubmatch(v.fold(), -1) {
			typed := func(u turn) bool { return u.kind == request && strings.HasPrefix(r.events[line[1]].Text, u.mark) }
			if !slices.ContainsFunc(v.turns, typed) {
				t.Errorf("%s is shown as the user's words", line[1])
			}
		}
		return len(v.folds)
	})
}

func TestGuaranteeSecretsDoNotSpread(t *testing.T) {
	eachRun(t, func(t *testing.T, r *run) {
		texts := []string{r.log.String()}
		for _, v := range r.views {
			texts = append(texts, v.written()...)
		}
		for _, text := range r.omitted {
			texts = append(texts, text)
		}
		for _, text := range texts {
			if strings.Contains(text, secretPart) || strings.Contains(text, credential) {
				t.Fatalf("a secret is in %.2000s", text)
			}
		}
		if r.secretHits > 0 || r.credentialStored {
			t.Errorf("a search for the secret has %d hits, and the credential is stored: %t; want neither", r.secretHits, r.credentialStored)
		}
	})
}

func TestGuaranteeRecallEnds(t *testing.T) {
	hit := regexp.MustCompile(`(?m)^r-\w+`)
	eachRun(t, func(t *testing.T, r *run) {
		if r.endless > 11 {
			t.Errorf("a model that only recalls was asked %d times, want it stopped after 10 rounds", r.endless)
		}
		hits := 0
		for _, v := range r.views {
			for _, answer := range v.answers {
				if strings.HasPrefix(answer, "[spilled") || len(answer) > 25_000 {
					t.Fatalf("got an answer of %d bytes, want one page that is never spilled: %.200q", len(answer), answer)
				}
				if !strings.Contains(outsideFence(answer), "Read a hit") {
					continue
				}
				for _, ref := range hit.FindAllString(answer, -1) {
					hits++
					if text := r.events[ref].Text; strings.HasPrefix(text, "```") {
						t.Fatalf("the hit %s is itself recall: %.200q", ref, text)
					}
				}
			}
		}
		if hits == 0 {
			t.Error("no search had a hit")
		}
	})
}
