package doctor

import (
	"context"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/report/stats"
)

// Saving is a session's row in stats. A session has two if only some of it ran in shadow.
type Saving struct {
	Kind stats.Kind `json:"kind"`
	stats.Row

	// These are the terms of a simulation.
	Budget      int                 `json:"budget,omitempty"`
	Calibration *replay.Calibration `json:"calibration,omitempty"`
}

// savings gives the real figures, or else those of a simulation. It gives none if ctx ends.
func savings(ctx context.Context, stored *replay.Session, c config.Config) (all []Saving) {
	s := &replay.Session{Info: stored.Info, Requests: replay.Proxied(stored.Requests)}
	if len(s.Requests) == 0 {
		var err error
		s, err = stored.Simulate(ctx, c.Plan)
		if err != nil {
			return nil
		}
	}
	for _, section := range stats.OfSession(s, c.Prices).Sections {
		saving := Saving{Kind: section.Kind, Row: section.Rows[0]}
		if s.Simulated {
			saving.Budget, saving.Calibration = c.Plan.Budget, &s.Calibration
		}
		all = append(all, saving)
	}
	return all
}
