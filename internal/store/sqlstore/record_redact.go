package sqlstore

import (
	"bytes"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// storedDetail is a record's details as the database has them.
type storedDetail struct {
	transcript.Detail
	// Redactor is the version of the rules under which the text was written. A
	// copy from another store has none, and nor has a record of the first version.
	Redactor int `json:"redactor,omitempty"`
}

// redactAgain gives records that were written under older rules the present
// ones. What is stored stays as it is, so this works on a read-only store too.
//
// A fold lists names out of their context, where no rule knows them for secrets.
// So the session's events are read first, to learn which they are.
func (c *conn) redactAgain(session int64, stale []*transcript.Record) error {
	if len(stale) == 0 {
		return nil
	}
	var known redact.Known
	err := c.eachPage(`SELECT e.number, b.packed FROM entries n CROSS JOIN events e CROSS JOIN bodies b
		WHERE n.session = ?1 AND n.role IS NOT NULL AND e.number >= n.number AND e.number < n.number + n.events AND b.number = e.body
			AND e.number > ?2 AND n.number + n.events > ?2
		ORDER BY n.number, e.number LIMIT ?3`, session, 0, func(r *Row) { known.Learn(c.readText(r)) })
	if err != nil {
		return err
	}
	for _, r := range stale {
		if r.Kind == transcript.HiddenRecord {
			r.Text = redactAnswers(r.Text, &known)
			continue
		}
		r.Text = redact.Text(known.Replace(r.Text))
		if fold := r.Detail.Fold; fold != nil {
			fold.Summary = redact.Text(known.Replace(fold.Summary))
		}
	}
	return nil
}

// redactAnswers redacts our answers among hidden turns. The model's own messages
// stay, since a provider checks the signature of their thinking.
func redactAnswers(turns string, known *redact.Known) string {
	messages, changed := rawjson.AsArray([]byte(turns)), false
	for i, message := range messages {
		if bytes.Contains(message, []byte("```chat recall")) {
			messages[i] = redact.JSON([]byte(known.Replace(string(message))))
			changed = changed || !bytes.Equal(messages[i], message)
		}
	}
	if !changed {
		return turns
	}
	return string(rawjson.Array(messages...))
}
