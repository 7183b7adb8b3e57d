package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Session is a stored session, whole, for looking back at what was sent. It is
// safe for concurrent use.
type Session struct {
	Info      store.SessionInfo
	Entries   []*transcript.Entry // of all branches, without their raw bytes
	Records   []transcript.Record
	Requests  []transcript.Request
	Simulated bool // Records and Requests are what would have been
	// Calibration is how a simulation was counted.
	Calibration Calibration

	recorded   source.Usage
	fullCached []int // of each simulated request
}

// Of gives the session that importing a transcript would store.
func Of(t *source.Transcript) *Session {
	s := &Session{Info: store.SessionInfo{Session: t.Session}}
	for _, e := range t.Entries {
		copied := *e
		copied.Settings = nil // they are read again
		s.add(&copied)
	}
	return s
}

func (s *Session) add(e *transcript.Entry) {
	s.recorded.Read(s.Info.Source.Format, e)
	wire.Restore(e)
	e.Raw, e.Wire = nil, nil
	s.Entries = append(s.Entries, e)
}

// Load reads a session. It fails with transcript.ErrNotFound or ErrExpired.
func Load(ctx context.Context, db store.Store, owner, id string) (*Session, error) {
	info, err := db.Session(ctx, owner, id)
	if err != nil {
		return nil, err
	}
	if info.Expired(time.Now()) {
		return nil, fmt.Errorf("the session has %w", transcript.ErrExpired)
	}
	s := &Session{Info: info}
	for e, err := range db.Entries(ctx, owner, id) {
		if err != nil {
			return nil, err
		}
		s.add(e)
	}
	s.Records, err = db.Records(ctx, owner, id)
	if err != nil {
		return nil, err
	}
	s.Requests, err = db.Requests(ctx, owner, id)
	return s, err
}

// LoadProxied reads only the rows of a session's requests to a model, which is quick.
func LoadProxied(ctx context.Context, db store.Store, info store.SessionInfo) (*Session, error) {
	changes, err := db.Changes(ctx, info.Owner, info.ID, store.Cursor{})
	return &Session{Info: info, Requests: Proxied(changes.Requests)}, err
}

// Proxied gives the rows of the requests that went to a model through us.
func Proxied(rows []transcript.Request) []transcript.Request {
	return slices.DeleteFunc(slices.Clone(rows), func(row transcript.Request) bool { return row.API == "" })
}

// SavingsAt compares request i with the full history.
func (s *Session) SavingsAt(i int) (one cost.Savings) {
	row, before := s.Requests[i], transcript.Request{}
	if i > 0 {
		before = s.Requests[i-1]
	}
	if s.Simulated {
		one.AddSimulated(row, s.fullCached[i])
	} else {
		one.Add(row, before)
		one.Recalls = row.Terms().News.Recalls
	}
	if s.folds(i) {
		one.Folds = 1
	}
	return one
}

// folds reports whether request i was the first to send its window. A fallback to
// the client's own request sends none, whatever was planned.
func (s *Session) folds(i int) bool {
	sentView := func(row transcript.Request) bool {
		return s.Simulated || row.Terms().Sent.Instead != transcript.OwnRequest
	}
	if s.Requests[i].Window <= 1 || !sentView(s.Requests[i]) {
		return false
	}
	for _, before := range slices.Backward(s.Requests[:i]) {
		if sentView(before) {
			return before.Window != s.Requests[i].Window
		}
	}
	return true
}

// Live gives the live path, and its view under the records stored so far.
func (s *Session) Live() ([]*transcript.Entry, plan.Plan) { return s.frozen(s.Info.Leaf, s.Records) }

// At gives the path of request i, and the view that it was sent.
func (s *Session) At(i int) ([]*transcript.Entry, plan.Plan) {
	row := s.Requests[i]
	return s.frozen(row.Leaf, slices.DeleteFunc(slices.Clone(s.Records), func(record transcript.Record) bool {
		return record.Time.After(row.Time) || record.Detail.Fold != nil && record.Detail.Fold.Window > row.Window
	}))
}

func (s *Session) frozen(leaf transcript.ID, records []transcript.Record) ([]*transcript.Entry, plan.Plan) {
	path := plan.NewPath(plan.Estimate)
	for _, e := range transcript.PathTo(s.Entries, leaf) {
		path.Append(e)
	}
	view, _ := plan.Next(path, records, plan.Defaults(plan.DefaultBudget), plan.Call{Frozen: true, Lenient: true})
	return path.Entries(), view
}

// Simulate gives a copy with the records and requests that the live path would
// have had behind the proxy. It stores nothing, and fails only if ctx ends.
func (s *Session) Simulate(ctx context.Context, settings plan.Settings) (*Session, error) {
	h := s.History().Assuming(AssumedPrompt(settings.Budget))
	simulated := &Session{Info: s.Info, Entries: s.Entries, Simulated: true, Calibration: h.Calibration, recorded: s.recorded}
	simulated.Requests = make([]transcript.Request, 0, len(h.Requests))
	for _, request := range Play(h.Entries, h.Requests, h.Setup(settings)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		request.Row.Model = s.Info.Model
		simulated.Records, simulated.Requests = append(simulated.Records, request.New...), append(simulated.Requests, request.Row)
		simulated.fullCached = append(simulated.fullCached, request.FullCached)
	}
	return simulated, nil
}
