package doctor

import (
	"fmt"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var rewriteAdvice = map[transcript.RewriteKind]struct{ did, advice string }{
	transcript.ClearsResults:  {"blanked or cut old results", "Turn off the client's clearing of old results, since folds do that job."},
	transcript.DropsMessages:  {"dropped old messages", "Turn off the client's own limit on its history, since folds do that job."},
	transcript.ChangesOpening: {"changed its first message", "Put the time, and whatever else changes, in the newest message."},
}

// rewriteFindings reports a client that keeps changing what it has sent.
func rewriteFindings(agent string, rows []transcript.Request) []Finding {
	counts := map[transcript.RewriteKind]int{}
	var commonest transcript.RewriteKind
	for _, row := range rows {
		if r := row.Terms().Rewrite; r != nil {
			counts[r.Kind]++
			if counts[r.Kind] > counts[commonest] {
				commonest = r.Kind
			}
		}
	}
	said, known := rewriteAdvice[commonest]
	if !known {
		return nil
	}
	if c, _ := clients.ByAgent(agent); c.KeepResults != "" && commonest == transcript.ClearsResults {
		said.advice += " In " + c.Name + ", " + c.KeepResults + "."
	}
	text := fmt.Sprintf("In %s the client %s, which breaks the cache from there on. Recall still has the originals.",
		textutil.Count(counts[commonest], "request"), said.did)
	return []Finding{{Warning, "client-rewrites", text, said.advice}}
}
