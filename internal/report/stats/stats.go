// Package stats sums what requests cost and saved, by day, repository, agent or model.
package stats

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// Kind says how figures came about. Those of different kinds are never added together.
type Kind string

// The kinds, in the order of a report.
const (
	Real      Kind = "real"      // the view was sent
	Shadow    Kind = "shadow"    // the full history was sent, and the view only planned
	Simulated Kind = "simulated" // nothing went through the proxy
)

// Groupings lists the values of [Options.By].
var Groupings = []string{"day", "repo", "agent", "model", "session"}

// Options choose what is counted, and how it is grouped.
type Options struct {
	By           string
	Since, Until time.Time // zero for no bound
	Prices       map[string]cost.Price
	// Simulate, if set, has the settings under which to replay the sessions that did not go through the proxy.
	Simulate *plan.Settings
}

// Report is the figures of each kind that there are any of.
type Report struct {
	By         string    `json:"by"`
	PricesDate string    `json:"prices_date"`
	Sections   []Section `json:"sections"`
}

// Section is the figures of one kind.
type Section struct {
	Kind  Kind  `json:"kind"`
	Rows  []Row `json:"rows"`
	Total Row   `json:"total"`
}

// Row is the sum of some requests. What is saved is negative for a loss.
type Row struct {
	Name         string  `json:"name"`
	Requests     int     `json:"requests"`
	SentTokens   int     `json:"sent_tokens"`
	CachedTokens int     `json:"cached_tokens"`
	SavedTokens  int     `json:"saved_tokens"`
	SavedShare   float64 `json:"saved_cost_share"` // of the full history's input cost
	Folds        int     `json:"folds"`
	Recalls      int     `json:"recalls"`
	Fallbacks    int     `json:"fallbacks"`
	// The dollars leave out the requests to models without a price, and are absent if that is all of them.
	Dollars          *float64 `json:"cost_usd,omitempty"`
	SavedDollars     *float64 `json:"saved_usd,omitempty"`
	UnpricedRequests int      `json:"unpriced_requests"`
}

// sum is a row while it is being added up.
type sum struct {
	cost.Savings
	dollars, fullDollars float64
	unpriced             int
}

type group struct {
	kind Kind
	name string
}

// Of reports on these sessions.
func Of(ctx context.Context, db store.Store, sessions []store.SessionInfo, o Options) (Report, error) {
	t := newTable(o)
	for _, info := range sessions {
		s, err := requestsOf(ctx, db, info, o.Simulate)
		if errors.Is(err, transcript.ErrExpired) || errors.Is(err, transcript.ErrPurged) {
			continue
		} else if err != nil {
			return Report{}, err
		}
		t.add(s)
	}
	return t.report(), nil
}

// OfSession reports on the requests of one session, real or simulated.
func OfSession(s *replay.Session, prices map[string]cost.Price) Report {
	t := newTable(Options{By: "session", Prices: prices})
	t.add(s)
	return t.report()
}

// table is a report while it is being added up.
type table struct {
	Options
	groups map[group]*sum
	totals map[Kind]*sum
}

func newTable(o Options) table {
	return table{o, map[group]*sum{}, map[Kind]*sum{Real: {}, Shadow: {}, Simulated: {}}}
}

func (t table) add(s *replay.Session) {
	for i, row := range s.Requests {
		when := cmp.Or(row.Time, s.Info.Updated)
		if when.Before(t.Since) || !t.Until.IsZero() && !when.Before(t.Until) {
			continue
		}
		key := group{kindOf(s, row), t.name(s.Info, row, when)}
		if t.groups[key] == nil {
			t.groups[key] = &sum{}
		}
		one := s.SavingsAt(i)
		price, priced := cost.PriceOf(row.Model, t.Prices)
		t.groups[key].add(one, price, priced)
		t.totals[key.kind].add(one, price, priced)
	}
}

func (t table) report() Report {
	report := Report{By: t.By, PricesDate: cost.PricesDate, Sections: []Section{}}
	for _, kind := range []Kind{Real, Shadow, Simulated} {
		section := Section{Kind: kind, Total: t.totals[kind].row("total")}
		for key, s := range t.groups {
			if key.kind == kind {
				section.Rows = append(section.Rows, s.row(redact.Text(key.name)))
			}
		}
		slices.SortFunc(section.Rows, func(a, b Row) int { return cmp.Compare(a.Name, b.Name) })
		if len(section.Rows) > 0 {
			report.Sections = append(report.Sections, section)
		}
	}
	return report
}

// requestsOf gives a session's real requests, or else simulated ones if there are settings for that.
func requestsOf(ctx context.Context, db store.Store, info store.SessionInfo, simulate *plan.Settings) (*replay.Session, error) {
	s, err := replay.LoadProxied(ctx, db, info)
	if err != nil || len(s.Requests) > 0 || simulate == nil {
		return s, err
	}
	s, err = replay.Load(ctx, db, info.Owner, info.ID)
	if err != nil {
		return nil, err
	}
	return s.Simulate(ctx, *simulate)
}

func kindOf(s *replay.Session, row transcript.Request) Kind {
	switch {
	case s.Simulated:
		return Simulated
	case row.Terms().Shadow:
		return Shadow
	}
	return Real
}

func (o Options) name(info store.SessionInfo, row transcript.Request, when time.Time) string {
	switch {
	case o.By == "repo":
		return cmp.Or(info.Repo, info.Folder)
	case o.By == "agent":
		return info.Agent
	case o.By == "model":
		return row.Model
	case o.By == "session":
		return info.ID
	case when.IsZero():
		return ""
	}
	return when.Local().Format(time.DateOnly)
}

func (s *sum) add(one cost.Savings, price cost.Price, priced bool) {
	s.Merge(one)
	if !priced {
		s.unpriced++
		return
	}
	sent, full := one.Dollars(price)
	s.dollars += sent
	s.fullDollars += full
}

func (s *sum) row(name string) Row {
	r := Row{
		Name: name, Requests: s.Requests, SentTokens: s.SentTokens, CachedTokens: s.CachedTokens, SavedTokens: s.FullTokens - s.SentTokens,
		Folds: s.Folds, Recalls: s.Recalls, Fallbacks: s.Fallbacks, UnpricedRequests: s.unpriced,
	}
	if s.FullCost > 0 {
		r.SavedShare = 1 - s.Cost/s.FullCost
	}
	if s.unpriced < s.Requests {
		r.Dollars, r.SavedDollars = new(s.dollars), new(s.fullDollars-s.dollars)
	}
	return r
}
