package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/report/stats"
)

type statsPage struct {
	filters
	stats.Report
	Groupings []string
	Budget    int
}

func (v *viewer) stats(ctx context.Context, in visit) (page, error) {
	reader := v.reader(in.owner)
	all, err := reader.Sessions(ctx)
	if err != nil {
		return page{}, err
	}
	data := statsPage{filters: filtersOf(all, in.query), Groupings: stats.Groupings, Budget: v.Settings.Budget}
	data.Report, err = v.report(ctx, reader, data.filters)
	err = data.explain(err)
	return page{Template: "stats", Title: "Stats", Data: data}, err
}

func (v *viewer) report(ctx context.Context, reader recall.Reader, f filters) (stats.Report, error) {
	o := stats.Options{By: cmp.Or(f.Query.Get("by"), stats.Groupings[0]), Prices: v.Prices}
	if !slices.Contains(stats.Groupings, o.By) {
		return stats.Report{}, fmt.Errorf("%w by: want one of %s", recall.ErrInvalid, strings.Join(stats.Groupings, ", "))
	}
	var err error
	o.Since, o.Until, err = f.filter().Period(time.Now())
	if err != nil {
		return stats.Report{}, err
	}
	sessions, err := reader.Passing(ctx, f.filter())
	if err != nil {
		return stats.Report{}, err
	}
	if f.Query.Get("simulate") != "" {
		done, err := v.queueToSimulate(ctx)
		if err != nil {
			return stats.Report{}, err
		}
		defer done()
		o.Simulate = &v.Settings
	}
	return stats.Of(ctx, reader.Store, sessions, o)
}
