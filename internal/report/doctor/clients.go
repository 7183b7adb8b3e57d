package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/discover"
	"github.com/unelide/unelide/internal/source/importer"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	recently      = 7 * 24 * time.Hour
	recentChecked = 3 // transcripts of one client
	// A client notes a reply a little before or after we do.
	replyLag = 2 * time.Minute
)

// Client is a coding agent that has left transcripts, settings or proxied sessions.
type Client struct {
	Name        string    `json:"name"`
	Agent       string    `json:"agent"`
	Transcripts int       `json:"transcripts"`
	Latest      time.Time `json:"latest_transcript,omitzero"`
	Pending     int       `json:"pending_transcripts"`
	LastProxied time.Time `json:"last_proxied,omitzero"` // the time of its latest request through us
	PointsAt    string    `json:"points_at,omitempty"`   // by its own settings
	Bypassing   bool      `json:"bypassing"`
	Compacting  bool      `json:"compacting"`
}

func (x *exam) clients(ctx context.Context) {
	files := map[string][]discover.File{}
	for agent := range programs {
		files[agent] = nil
	}
	for _, f := range x.disk.Files {
		files[f.Agent] = append(files[f.Agent], f)
	}
	pending := x.pending(ctx)
	x.report.Setup.Clients = []Client{}
	for _, agent := range slices.Sorted(maps.Keys(files)) {
		own := files[agent]
		c := Client{Name: programs[agent].Name, Agent: agent, Transcripts: len(own), Pending: pending[agent]}
		if len(own) > 0 {
			c.Name, c.Latest = own[0].Client, own[0].Modified.UTC()
		}
		x.checkTraffic(ctx, &c, own)
		x.checkSettings(&c)
		if c.Transcripts > 0 || !c.LastProxied.IsZero() || c.PointsAt != "" {
			x.report.Setup.Clients = append(x.report.Setup.Clients, c)
		}
	}
	if n := len(x.disk.Problems); n > 0 {
		x.find(Finding{Warning, "unlisted-history",
			fmt.Sprintf("%s in the clients' history could not be listed, starting with: %v.", textutil.Count(n, "path"), x.disk.Problems[0]),
			"Give yourself read access there, or import will miss those sessions."})
	}
}

// pending counts, by agent, the transcripts that the index lacks.
func (x *exam) pending(ctx context.Context) map[string]int {
	s, pending := &x.report.Setup.Store, map[string]int{}
	if s.State == Missing {
		for _, f := range x.disk.Files {
			pending[f.Agent]++
		}
	} else if x.engine != nil {
		var err error
		pending, err = importer.Pending(ctx, x.engine.Store(), x.Owner)
		if err != nil {
			x.storeFailed(err)
		}
	}
	for _, n := range pending {
		s.Pending += n
	}
	if s.Pending > 0 {
		x.find(Finding{Note, "stale-index", "The index is behind by " + textutil.Count(s.Pending, "new or changed transcript") + ", which search and evidence may miss.",
			"Run `unelide import`, or keep `unelide import --watch` running."})
	}
	return pending
}

// checkTraffic compares a client's requests through us with its transcripts.
func (x *exam) checkTraffic(ctx context.Context, c *Client, files []discover.File) {
	latest := ""
	for _, s := range x.sessions {
		// A session's requests are no later than its last update.
		if s.Agent != c.Agent || s.Parent != "" || s.Updated.Add(replyLag).Before(c.LastProxied) {
			continue
		}
		if last := x.lastRequest(ctx, s.ID); last.After(c.LastProxied) {
			c.LastProxied, latest = last.UTC(), s.ID
		}
	}
	if latest == "" {
		return
	}
	if stored, err := replay.Load(ctx, x.engine.Store(), x.Owner, latest); err == nil {
		rows := replay.Proxied(stored.Requests)
		if len(rows) > 0 && !rows[len(rows)-1].Terms().Shadow {
			if n := newTree(stored.Entries).compactions(rows); n > 0 {
				c.Compacting = true
				x.find(compactingFinding(c.Agent, latest, n))
			}
		}
	}
	if n := x.direct(ctx, c, files); n > 0 {
		which := "latest session"
		if n > 1 {
			which = fmt.Sprintf("latest %d sessions", n)
		}
		c.Bypassing = true
		x.find(Finding{Warning, "bypass", fmt.Sprintf("%s is bypassing the proxy: its %s went straight to the provider, though others came through.", c.Name, which),
			"Start it with " + runCommand(c.Agent) + ". If you turned its own compaction off, nothing keeps such a session within the model's limit."})
	}
}

// direct counts a client's recent sessions since the last that came through us.
func (x *exam) direct(ctx context.Context, c *Client, files []discover.File) (sessions int) {
	opened := 0
	for _, f := range files {
		if opened == recentChecked || x.Now.Sub(f.Modified) > recently || ctx.Err() != nil {
			break
		}
		if f.Subagent {
			continue
		}
		opened++
		t, err := readFile(f.Path)
		if err != nil || t.Session.Parent != "" {
			continue
		}
		replied, ok := lastReply(t)
		if !ok {
			continue
		}
		// A session may be resumed without the proxy. And a client that sends no
		// session id is stored under another, so that only the time can match.
		last := x.lastRequest(ctx, t.Session.ID)
		if !last.IsZero() && replied.Sub(last) <= replyLag || programs[c.Agent].Anonymous && replied.Sub(c.LastProxied).Abs() <= replyLag {
			break
		}
		sessions++
	}
	return sessions
}

// lastReply gives the time of the model's last reply, and false if it made none.
func lastReply(t *source.Transcript) (time.Time, bool) {
	for _, e := range slices.Backward(t.Path) {
		if e.Role == transcript.Assistant {
			return e.Time, true
		}
	}
	return time.Time{}, false
}

// lastRequest is zero if none of the session's requests went through us.
func (x *exam) lastRequest(ctx context.Context, session string) time.Time {
	rows, _ := x.engine.Store().Requests(ctx, x.Owner, session) // a session that is not stored has none
	rows = replay.Proxied(rows)
	if len(rows) > 0 {
		return rows[len(rows)-1].Time
	}
	return time.Time{}
}

// checkSettings sees where a client's own settings send it.
func (x *exam) checkSettings(c *Client) {
	p := programs[c.Agent]
	if p.Settings == "" {
		return
	}
	urls, file := pointsAt(p)
	if len(urls) == 0 {
		return
	}
	ours := slices.IndexFunc(urls, func(u string) bool { return reaches(u, x.Config.Listen) || x.Service != "" && reaches(u, x.Service) })
	c.PointsAt = origin(urls[max(0, ours)])
	// `unelide run` overrides the settings, and takes their URL as its upstream.
	viaRun := !c.Bypassing && !c.LastProxied.IsZero() && x.Now.Sub(c.LastProxied) <= recently
	if ours < 0 && !viaRun {
		c.Bypassing = true
		x.find(Finding{Warning, "points-elsewhere",
			fmt.Sprintf("%s is bypassing the proxy: %s points it at %s.", c.Name, file, c.PointsAt),
			"Start it with " + runCommand(c.Agent) + ", which keeps that upstream. Or point it at `unelide serve`, on http://" + x.Config.Listen + "."})
	}
}
