package sqlite

import (
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/terms"
)

// More repeats than this add next to nothing to a score.
const maxPhraseCount = 32

// expression writes clauses in FTS5's query language. Terms hold no quotes, so
// no typed text can become syntax.
func expression(clauses []terms.Clause, oneIsEnough bool) string {
	groups := make([]string, len(clauses))
	for i, clause := range clauses {
		forms := make([]string, len(clause.Forms))
		for j, form := range clause.Forms {
			forms[j] = `"` + strings.Join(form, " ") + `"`
			if clause.Prefix {
				forms[j] += "*"
			}
		}
		groups[i] = "(" + strings.Join(forms, " OR ") + ")"
	}
	if oneIsEnough {
		return "(" + strings.Join(groups, " OR ") + ")"
	}
	return strings.Join(groups, " AND ")
}

// phraseCounts is an SQL function. It gives one byte for how often each phrase
// occurs in the matched body. FTS5's own bm25 would read every match of every
// owner.
//
// It must not call fts.ColumnSize or the like: go-sqlite3 v0.38 misaligns
// SQLite's stack for them, which corrupts memory.
func phraseCounts(fts fts5.Context, result sqlite3.Context, _ ...sqlite3.Value) {
	var blob []byte
	for phrase := range fts.PhraseCount() {
		places, err := fts.PhraseIter(phrase)
		if err != nil {
			result.ResultError(err)
			return
		}
		count := byte(0)
		for range places {
			if count++; count == maxPhraseCount {
				break
			}
		}
		blob = append(blob, count)
	}
	result.ResultBlob(blob)
}

// clauseCounts reads what phraseCounts gave for an expression that starts with clauses.
func clauseCounts(phrases []byte, clauses []terms.Clause) []int {
	counts := make([]int, len(clauses))
	for i, clause := range clauses {
		for _, count := range phrases[:len(clause.Forms)] {
			counts[i] = max(counts[i], int(count))
		}
		phrases = phrases[len(clause.Forms):]
	}
	return counts
}

// sameTool is an SQL function. Aliases are resolved on reading, so that one
// which is added later applies to what is already stored.
func sameTool(result sqlite3.Context, args ...sqlite3.Value) {
	a, b := args[0].Text(), args[1].Text()
	result.ResultBool(strings.EqualFold(a, b) || a != "" && strings.EqualFold(client.Canonical(a), client.Canonical(b)))
}
