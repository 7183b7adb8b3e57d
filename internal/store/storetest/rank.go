package storetest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

func questionsFindTheirAnswer(f fixture) {
	const (
		answer  = "The migration failed on a locked table."
		apart   = "A migration is a script. Long ago, and for quite another reason that nobody now recalls, one failed."
		accents = "U\u0308bersicht.md re\u0301sume\u0301.txt"
		chinese = "数据库连接超时了"
	)
	prompt := "Why did the migrations fail? " + strings.Repeat("Follow the rules. ", 500)
	events := Messages(answer, apart, accents, chinese, strings.Replace(prompt, "Why did", "Say why", 1), "why did the cat sit")
	events[4].Origin = transcript.Injected
	f.append("", "s", Chain("s", events...))
	for query, want := range map[string]string{
		"why did the migration fail?":          answer,
		"which tables were locking migrations": answer,
		`why "locked table" absent`:            answer,
		"Übersicht":                            accents,
		"résumé.txt":                           accents,
		"resume":                               accents,
		"为什么数据库会超时":                            chinese,
		"why did":                              "why did the cat sit",
	} {
		f.equal("corrected", f.finds(everything, store.Query{Text: query, Limit: 1}, want).Query.Corrected, []terms.Correction(nil))
	}
	for _, typo := range []string{"lokced", "loked", "lockedd", "lovked"} {
		m := f.finds(everything, store.Query{Text: typo}, answer)
		f.equal("corrections of "+typo, len(m.Query.Corrected), 1)
		f.finds(everything, store.Query{Text: `"` + typo + `"`})
	}
	f.append("other", "s", Chain("s", Messages("zeppelin")...))
	f.finds(everything, store.Query{Text: "zepelin"})

	cancelled, cancel := context.WithCancel(f.Context())
	cancel()
	if _, err := f.store.Search(cancelled, everything, store.Query{Text: "table"}); !errors.Is(err, context.Canceled) {
		f.Errorf("got %v from a cancelled search", err)
	}
}

// There are more weak matches than one round or block of a search takes.
func oldBestHitIsNotLost(f fixture) {
	log := strings.Repeat("step done\n", 600) + "dial: connection refused\n" + strings.Repeat("step done\n", 600)
	const all, alone = "the retry pool and the connection", "retry retry retry"
	f.say("old", log, all, alone)
	texts := make([]string, 3200)
	for i := range texts {
		texts[i] = fmt.Sprint("refused ", i, " a connection ", []string{"retry", "pool"}[i%2])
	}
	texts[0], texts[1] = "pool", "connection"
	f.say("new", texts...)
	for query, want := range map[string]string{
		"connection refused": log, "why was the connection refused at dial time": log, "retry pool": all, "retry": alone,
	} {
		f.finds(everything, store.Query{Text: query, Limit: 1}, want)
	}
	seen := map[string]bool{}
	for offset := 0; offset < 900; offset += 150 {
		page, _ := f.search(everything, store.Query{Text: "dial connection", Offset: offset, Limit: 150})
		for _, text := range page {
			seen[text] = true
		}
	}
	f.equal("different hits on six pages", len(seen), 900)
}

// The long texts have the word first, so only their lengths put them behind.
func shortHitBeatsManyLongOnes(f fixture) {
	const short = "at last it was a deadlock"
	texts := []string{short}
	for i := range 450 {
		texts = append(texts, fmt.Sprint("deadlock ", i, strings.Repeat(" waiting", 130)))
	}
	f.say("s", texts...)
	f.finds(everything, store.Query{Text: "deadlock", Limit: 1}, short)
}
