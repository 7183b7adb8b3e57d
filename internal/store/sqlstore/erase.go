package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// An erasure is made twice. A rehearsal reads a snapshot and writes nothing, so
// it takes no lock while it reads all that the owner has. It also says what would
// go. The real one then reuses its scan, and reads only what was added since.

// scan is what an erasure has read.
type scan struct {
	surveyed ownerScan
	sessions map[holder]*sessionScan
}

// erasure is one transaction that takes text from one owner.
type erasure struct {
	*conn
	*scan
	owner int64
	key   []byte // of its tombstones
	how   string

	// Of the event that was named, if one was.
	text      string
	media     bool
	relatives []string // the sessions that stem from the same one as its own

	refs    []transcript.Ref // of the events that went, in order
	gone    map[transcript.Ref]bool
	bodies  map[int64]bool // that they or their requests used
	freed   pieces         // of the envelopes and bodies that went
	checked map[holder]int // how many of refs a session's records were checked for
	voided  map[recordKey]bool
	taken   store.Erased
}

// rehearsal is a connection that drops its writes.
type rehearsal struct{ Conn }

func (rehearsal) Exec(string, ...any) error { return nil }

// run calls take, and then takes what was derived from that.
func (sc *scan) run(c *conn, owner, how string, take func(*erasure) error) (x *erasure, err error) {
	x = &erasure{
		conn: c, scan: sc, how: how, freed: pieces{},
		gone: map[transcript.Ref]bool{}, bodies: map[int64]bool{}, checked: map[holder]int{}, voided: map[recordKey]bool{},
	}
	x.owner, err = c.findOwner(owner)
	if err == nil {
		x.key, err = c.tombstoneKey(owner)
	}
	if err == nil {
		err = take(x)
	}
	if err == nil {
		err = x.takeAnswers()
	}
	return x, err
}

func (s *Store) rehearse(ctx context.Context, owner, how string, take func(*erasure) error) (sc *scan, taken store.Erased, err error) {
	err = s.read(ctx, func(c *conn) error {
		sc = &scan{sessions: map[holder]*sessionScan{}, surveyed: ownerScan{
			records: map[int64]bool{}, answers: map[transcript.Ref][]answer{}, asked: map[transcript.ID][]transcript.Ref{},
			repeats: map[transcript.Ref]repeat{}, refs: map[transcript.ID]transcript.Ref{},
		}}
		x, err := sc.run(&conn{Conn: rehearsal{c.Conn}}, owner, how, take)
		taken = x.taken
		return err
	})
	return sc, taken, err
}

func (s *Store) erase(ctx context.Context, owner, how string, take func(*erasure) error) (store.Erased, error) {
	sc, taken, err := s.rehearse(ctx, owner, how, take)
	if err != nil {
		return store.Erased{}, err
	}
	err = s.writeOwner(ctx, owner, func(c *conn) error {
		if err := c.BeforeErasure(); err != nil {
			return err
		}
		x, err := sc.run(c, owner, how, take)
		if err == nil {
			err = x.unindexBodies()
		}
		if err == nil {
			err = x.freeBodies()
		}
		if err == nil {
			err = x.erasePieces(x.freed)
		}
		if err == nil {
			err = x.recountBytes(x.owner)
		}
		taken = x.taken
		return err
	})
	if err != nil {
		return store.Erased{}, err
	}
	return taken, nil
}

func (s *Store) purge(ctx context.Context, owner string, take func(*erasure) error) (store.Erased, error) {
	taken, err := s.erase(ctx, owner, purged, take)
	if err != nil {
		return taken, err
	}
	return taken, s.clearFiles(ctx)
}

func (s *Store) clearFiles(ctx context.Context) error {
	if err := s.db.AfterErasure(ctx); err != nil {
		return fmt.Errorf("the text can no longer be read, but the files may hold it until a purge succeeds: %w", err)
	}
	return nil
}

// PurgeEvent implements [store.Eraser].
func (s *Store) PurgeEvent(ctx context.Context, owner string, ref transcript.Ref) (store.Erased, error) {
	return s.purge(ctx, owner, func(x *erasure) error { return x.takeRef(ref) })
}

// PreviewEvent implements [store.Eraser].
func (s *Store) PreviewEvent(ctx context.Context, owner string, ref transcript.Ref) (store.Erased, error) {
	_, taken, err := s.rehearse(ctx, owner, purged, func(x *erasure) error { return x.takeRef(ref) })
	return taken, err
}

// PurgeSession implements [store.Eraser].
func (s *Store) PurgeSession(ctx context.Context, owner, session string) (store.Erased, error) {
	return s.purge(ctx, owner, func(x *erasure) error { return x.takeFamily(owner, session) })
}

// PreviewSession implements [store.Eraser].
func (s *Store) PreviewSession(ctx context.Context, owner, session string) (store.Erased, error) {
	_, taken, err := s.rehearse(ctx, owner, purged, func(x *erasure) error { return x.takeFamily(owner, session) })
	return taken, err
}

func (x *erasure) takeRef(ref transcript.Ref) error {
	var in holder
	var ev transcript.Event
	err := x.Query(`SELECT s.number, s.id, `+eventColumns+eventTables+`
		JOIN sessions s ON s.number = e.session WHERE e.owner = ? AND e.ref = ?`, []any{x.owner, string(ref)}, func(r *Row) error {
		in, ev = holder{r.Int64(), r.String()}, x.readEvent(r)
		return nil
	})
	switch {
	case err != nil || ev.Purged:
		return err
	case in.number == 0:
		return fmt.Errorf("ref %s is %w", ref, transcript.ErrNotFound)
	}
	x.text = ev.Text
	x.media, err = x.pictured(in, ev.ID)
	if err != nil {
		return err
	}
	x.relatives, err = x.sessionIDs(selectRelatives, in.id)
	if err != nil {
		return err
	}
	return x.takeEvents(in, []transcript.ID{ev.ID})
}

// selectRelatives follows parents as well as sub-agents.
const selectRelatives = `WITH RECURSIVE
	elders (id, parent) AS (SELECT id, parent FROM sessions WHERE owner = ?1 AND id = ?2
		UNION SELECT s.id, s.parent FROM elders e CROSS JOIN sessions s WHERE s.owner = ?1 AND s.id = e.parent),
	family (id) AS (SELECT id FROM elders
		UNION SELECT s.id FROM family f CROSS JOIN sessions s WHERE s.owner = ?1 AND s.parent = f.id)
	SELECT id FROM family`

func (x *erasure) sessionIDs(sql, session string) (ids []string, err error) {
	err = x.Query(sql, []any{x.owner, session}, func(r *Row) error {
		ids = append(ids, r.String())
		return nil
	})
	return ids, err
}

func (x *erasure) takeFamily(owner, session string) error {
	family, err := x.sessionIDs(selectFamily, session)
	if err == nil && len(family) == 0 {
		return unknownSession(session)
	}
	for i := 0; err == nil && i < len(family); i++ {
		err = x.takeSession(store.SessionName{Owner: owner, ID: family[i]})
	}
	return err
}

// Collect implements [store.Eraser]. Each owner's sessions go in one commit.
func (s *Store) Collect(ctx context.Context, r store.Retention) (all store.Erased, err error) {
	var due []store.SessionName
	err = s.read(ctx, func(c *conn) (err error) {
		due, err = c.due(r)
		return err
	})
	if err != nil || r.DryRun || len(due) == 0 {
		return store.Erased{Sessions: due}, err
	}
	for _, first := range slices.CompactFunc(due, func(a, b store.SessionName) bool { return a.Owner == b.Owner }) {
		taken, err := s.erase(ctx, first.Owner, expired, func(x *erasure) error {
			still, err := x.due(r) // a request may have come in since
			for i := 0; err == nil && i < len(still); i++ {
				if still[i].Owner == first.Owner {
					err = x.takeSession(still[i])
				}
			}
			return err
		})
		if err != nil {
			return all, err
		}
		all.Sessions = append(all.Sessions, taken.Sessions...)
		all.Events, all.Records, all.Bytes = all.Events+taken.Events, all.Records+taken.Records, all.Bytes+taken.Bytes
	}
	return all, s.clearFiles(ctx)
}

// due lists sessions by owner.
func (c *conn) due(r store.Retention) (due []store.SessionName, err error) {
	var since time.Time
	if r.Idle > 0 {
		since = r.Now.Add(-r.Idle)
	}
	err = c.Query(`SELECT name, id, sessions.extra FROM sessions JOIN owners ON owners.number = owner
		WHERE expires <= ? OR coalesce(updated, started, created) < ? ORDER BY name, id`, []any{r.Now, since}, func(row *Row) error {
		name := store.SessionName{Owner: row.String(), ID: row.String()}
		if row.extra().Erased == "" && (r.Owner == "" || r.Owner == name.Owner) {
			due = append(due, name)
		}
		return nil
	})
	return due, err
}

// takeSession leaves only the shape of a session's log, so that its refs can
// say what became of them.
func (x *erasure) takeSession(name store.SessionName) error {
	at, err := x.findSession(name.Owner, name.ID)
	if err != nil {
		return err
	}
	state, err := x.state(at.session)
	if err != nil {
		return err
	}
	x.checked[holder{at.session, name.ID}] = math.MaxInt
	if state.Erased == "" {
		x.taken.Sessions = append(x.taken.Sessions, name)
	}
	err = x.Query(`SELECT e.ref, e.body, n.role IS NOT NULL FROM entries n CROSS JOIN events e
		WHERE n.session = ? AND e.number >= n.number AND e.number < n.number + n.events AND e.erased IS NULL`, []any{at.session}, func(r *Row) error {
		x.note(transcript.Ref(r.String()), r.Int64(), r.Bool())
		return nil
	})
	if err != nil {
		return err
	}
	err = x.Query(`SELECT DISTINCT prompt, tools FROM requests WHERE session = ?`, []any{at.session}, func(r *Row) error {
		x.bodies[r.Int64()], x.bodies[r.Int64()] = true, true
		return nil
	})
	if err != nil {
		return err
	}
	err = x.freed.collect(x, `SELECT envelope FROM entries WHERE session = ? AND length(envelope) <= ?`, at.session, codec.MaxPieceBytes)
	if err != nil {
		return err
	}
	records, err := x.number(`SELECT count(*) FROM records WHERE session = ?`, at.session)
	x.taken.Records += int(records)
	exec := func(sql string, args ...any) {
		if err == nil {
			err = x.Exec(sql, args...)
		}
	}
	exec(`UPDATE events SET `+withoutText+`, erased = CASE WHEN erased = 'purged' THEN erased ELSE ? END,
			time = NULL, tool = NULL, call_id = NULL
		WHERE number IN (SELECT e.number FROM entries n CROSS JOIN events e
			WHERE n.session = ? AND e.number >= n.number AND e.number < n.number + n.events)`, x.how, at.session)
	exec(`UPDATE entries SET envelope = ?, reply = NULL, folder = NULL WHERE session = ?`, noEnvelope, at.session)
	exec(`DELETE FROM records WHERE session = ?`, at.session)
	exec(`DELETE FROM requests WHERE session = ?`, at.session)
	exec(`UPDATE sessions SET agent = NULL, model = NULL, repo = NULL, branch = NULL, revision = NULL, folder = NULL,
			started = NULL, updated = NULL, leaf = NULL, source_path = NULL, source_format = NULL, source_offset = NULL,
			source_digest = NULL, events = 0, tool_calls = 0, folds = 0, expires = NULL, extra = ?
		WHERE number = ?`, codec.Extra{Erasures: state.Erasures + 1, Erased: x.how}.Encode(), at.session)
	if err != nil {
		return err
	}
	return x.bury(name.ID, wholeSession(x.how))
}

const withoutText = `body = NULL, searchable = FALSE, images = 0, opaque_tokens = 0, display_chars = 0, extra = NULL`

var noEnvelope = codec.Pack(codec.Envelope(&transcript.Entry{}))

// note counts an event that goes.
func (x *erasure) note(ref transcript.Ref, body int64, conversation bool) {
	x.refs, x.gone[ref], x.bodies[body] = append(x.refs, ref), true, true
	if conversation {
		x.taken.Events++
	}
}

func (x *erasure) bury(session string, s subject) error {
	return x.putTombstone(x.owner, s.digest(x.key, session), time.Now())
}

// unindexBodies takes from the search index those that no searchable event has any more.
func (x *erasure) unindexBodies() error {
	for _, body := range slices.Sorted(maps.Keys(x.bodies)) {
		stale, err := x.number(`UPDATE bodies SET in_search = FALSE WHERE number = ? AND in_search AND NOT `+wanted+` RETURNING number`, body)
		if err == nil && stale != 0 {
			err = x.Unindex(body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// freeBodies deletes those that nothing uses any more.
func (x *erasure) freeBodies() error {
	err := x.Query(`SELECT DISTINCT prompt, tools FROM requests q JOIN sessions s ON s.number = q.session WHERE s.owner = ?`,
		[]any{x.owner}, func(r *Row) error {
			delete(x.bodies, r.Int64())
			delete(x.bodies, r.Int64())
			return nil
		})
	if err != nil {
		return err
	}
	for _, body := range slices.Sorted(maps.Keys(x.bodies)) {
		err := x.Query(`DELETE FROM bodies WHERE number = ?1 AND NOT EXISTS (SELECT 1 FROM events WHERE body = ?1)
			RETURNING size, packed`, []any{body}, func(r *Row) error {
			x.taken.Bytes += r.Int64()
			x.freed.add(r.Bytes())
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
