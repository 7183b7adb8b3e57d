package web

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/store"
)

const (
	sessionsPerPage = 25
	// eventsPerVisit bounds the replaying that one list waits for. The script
	// asks again for the sessions that are left.
	eventsPerVisit = 3000
)

type listPage struct {
	Sessions []listed
	Pager    pager
}

type listed struct {
	store.SessionInfo
	Summary *summary // nil until it is worked out
	Problem string
}

func (v *viewer) list(ctx context.Context, in visit) (page, error) {
	all, err := v.reader(in.owner).Sessions(ctx)
	if err != nil {
		return page{}, err
	}
	p := page{Template: "list", Title: "Sessions", Watch: "version", Version: versionOf(all...)}
	shown, pages := paginate(all, sessionsPerPage, 0, in.query, "page", "")
	data, replayed := listPage{Pager: pages}, 0
	for _, info := range shown {
		row, key := listed{SessionInfo: info}, sessionKey{owner: in.owner, id: info.ID}
		version, _, err := v.sessionVersion(ctx, key.owner, key.id)
		cached, _ := v.cache.summaries.Load(key)
		switch known, _ := cached.(knownSummary); {
		case info.Expired(time.Now()):
			row.Problem = "expired"
		case err == nil && known.version == version:
			row.Summary = &known.summary
		case replayed+info.Events > eventsPerVisit && (replayed > 0 || !in.background):
			p.Version = unfinished
		default:
			if r, err := v.timeline(ctx, key, in.background); err != nil {
				row.Problem = "unreadable"
			} else if r.Simulating {
				p.Version, replayed = unfinished, eventsPerVisit
			} else {
				row.Summary, replayed = &r.summary, replayed+info.Events
			}
		}
		data.Sessions = append(data.Sessions, row)
	}
	p.Data = data
	return p, nil
}
