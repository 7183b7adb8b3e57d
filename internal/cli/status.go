package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/serve/setup"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

type statusJSON struct {
	Clients []clientStatus `json:"clients"`
	Service string         `json:"service"` // off, running or stopped
	Session *liveSession   `json:"session,omitempty"`

	asked string // the session that the user named
}

type clientStatus struct {
	Command string `json:"command"`
	On      bool   `json:"on"`      // setup gave it a shim
	OnPath  bool   `json:"on_path"` // and this shell finds the shim first
	Service bool   `json:"service"` // its settings were pointed at the service
}

type liveSession struct {
	ID          string    `json:"id"`
	Agent       string    `json:"agent"`
	LastRequest time.Time `json:"last_request"`
	ViewTokens  int       `json:"view_tokens"`
	Budget      int       `json:"budget"`
	Folds       int       `json:"folds"`
	SavedTokens int       `json:"saved_tokens"`
	Shadow      bool      `json:"shadow"`

	stats proxy.Stats
}

func newStatusCommand(a *app) *cobra.Command {
	var line, asJSON bool
	var session string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say what is on, and how the live session is doing",
		Example: `  unelide status
  unelide status --line`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			live, err := a.liveSession(cmd.Context(), session)
			if err != nil {
				return err
			}
			if line && !asJSON {
				_, err = fmt.Fprintln(a.stdout, live.line())
				return err
			}
			s, err := loadSetup()
			if err != nil {
				return err
			}
			status := newStatus(s, live)
			status.asked = session
			if asJSON {
				return a.printJSON(status)
			}
			_, err = fmt.Fprint(a.stdout, status)
			return err
		},
	}
	cmd.Flags().BoolVar(&line, "line", false, "print one short line, for a client's status line")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&session, "session", "", "the session's `ID`, or - to read session_id from JSON on stdin (default: the latest through the proxy)")
	return cmd
}

// liveSession gives nil if no request has come through for that session, or for any.
func (a *app) liveSession(ctx context.Context, id string) (*liveSession, error) {
	typed := id != "-"
	if !typed {
		var input struct {
			Session string `json:"session_id"`
		}
		if err := json.NewDecoder(a.stdin).Decode(&input); err != nil || input.Session == "" {
			return nil, errors.New("stdin: want a JSON object with a session_id")
		}
		id = input.Session
	}
	e, err := a.openEngine(ctx)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	db, owner := e.Store(), a.config.Owner
	var candidates []store.SessionInfo
	if id == "" {
		candidates, err = db.Sessions(ctx, owner)
		slices.SortStableFunc(candidates, func(a, b store.SessionInfo) int { return b.Updated.Compare(a.Updated) })
	} else {
		candidates = make([]store.SessionInfo, 1)
		candidates[0], err = db.Session(ctx, owner, id)
		// Finding a prefix lists every session, which a status line cannot wait for.
		if errors.Is(err, transcript.ErrNotFound) && typed {
			candidates[0], err = e.Reader(store.Scope{Owner: owner, All: true}).Live(ctx, id)
		}
	}
	if errors.Is(err, transcript.ErrNotFound) || errors.Is(err, transcript.ErrExpired) {
		return nil, nil
	}
	for _, info := range candidates {
		if err != nil || id == "" && info.Parent != "" {
			continue
		}
		var s *replay.Session
		s, err = replay.LoadProxied(ctx, db, info)
		if len(s.Requests) > 0 {
			return newLiveSession(s), nil
		}
	}
	return nil, err
}

func newLiveSession(session *replay.Session) *liveSession {
	info, last := session.Info, session.Requests[len(session.Requests)-1]
	stats := proxy.Stats{Shadow: last.Terms().Shadow}
	for i := range session.Requests {
		stats.Merge(session.SavingsAt(i))
	}
	view := cmp.Or(last.Usage.Input, last.ViewTokens)
	if stats.Shadow {
		view = last.ViewTokens
	}
	return &liveSession{
		ID: info.ID, Agent: info.Agent, LastRequest: last.Time.UTC(), ViewTokens: view, Budget: last.Terms().Budget,
		Folds: stats.Folds, SavedTokens: stats.FullTokens - stats.SentTokens, Shadow: stats.Shadow, stats: stats,
	}
}

func (l *liveSession) line() string {
	if l == nil {
		return "unelide: no requests yet"
	}
	thousands := func(n int) string { return textutil.Number((n+500)/1000) + "k" }
	line := fmt.Sprintf("unelide: %s/%s, %s", thousands(l.ViewTokens), thousands(l.Budget), textutil.Count(l.Folds, "fold"))
	switch {
	case l.Shadow:
		return line + " (shadow)"
	case l.SavedTokens > 0:
		return line + ", saved " + thousands(l.SavedTokens)
	}
	return line
}

func newStatus(s *setup.Setup, live *liveSession) statusJSON {
	status := statusJSON{Clients: []clientStatus{}, Service: "off", Session: live}
	if service := s.State.Service; service != nil && service.Running() {
		status.Service = "running"
	} else if service != nil {
		status.Service = "stopped"
	}
	for _, c := range clients.All {
		if on := slices.Contains(s.State.Shims, c.Command); on || s.Installed(c) != "" {
			pointed := slices.ContainsFunc(s.State.Pointed, func(p setup.Pointed) bool { return p.Command == c.Command })
			status.Clients = append(status.Clients, clientStatus{c.Command, on, s.Shimmed(c), pointed})
		}
	}
	return status
}

func (s statusJSON) String() string {
	var out strings.Builder
	row := func(name, text string) { fmt.Fprintf(&out, "%-10s %s\n", name, text) }
	for _, c := range s.Clients {
		switch {
		case !c.On:
			row(c.Command, "off: `unelide setup "+c.Command+"` turns it on")
		case !c.OnPath:
			row(c.Command, "on, but its shim is not first on this shell's PATH: open a new terminal")
		case c.Service:
			row(c.Command, "on, in its extensions and apps too")
		default:
			row(c.Command, "on")
		}
	}
	if s.Service == "stopped" {
		row("service", "stopped, so extensions and apps cannot reach their model: run `unelide setup --service`, or `unelide setup --undo`")
	} else {
		row("service", s.Service)
	}
	l := s.Session
	if l == nil {
		when := "yet"
		if s.asked != "" && s.asked != "-" {
			when = "for " + cell(s.asked)
		}
		row("requests", "none has come through "+when)
		return out.String()
	}
	row("requests", "the latest came "+time.Since(l.LastRequest).Round(time.Second).String()+" ago")
	row("session", cell(l.ID)+", of "+cell(l.Agent))
	row("in view", textutil.Number(l.ViewTokens)+" of "+textutil.Count(l.Budget, "token"))
	row("so far", l.stats.String())
	return out.String()
}
