package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
)

type sessionList struct {
	Sessions []sessionRow `json:"sessions"`
}

type sessionRow struct {
	ID        string    `json:"id"`
	Parent    string    `json:"parent,omitempty"`
	Agent     string    `json:"agent"`
	Model     string    `json:"model,omitempty"`
	Repo      string    `json:"repo"`
	Title     string    `json:"title"`
	Branch    string    `json:"branch,omitempty"`
	Revision  string    `json:"revision,omitempty"`
	Folder    string    `json:"folder,omitempty"`
	Source    string    `json:"source,omitempty"`
	Events    int       `json:"events"`
	ToolCalls int       `json:"tool_calls"`
	Folds     int       `json:"folds"`
	Started   time.Time `json:"started,omitzero"`
	Updated   time.Time `json:"updated,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
}

func newSessionsCommand(a *app) *cobra.Command {
	var filter recall.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the stored sessions, the latest first",
		Long:  "List the stored sessions with their titles, the latest first, and sub-agents\nunder their parent.",
		Example: `  unelide sessions
  unelide sessions --repo . --since yesterday
  unelide sessions --file internal/gateway/client.go
  unelide sessions --json | jq -r '.sessions[].id'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withReader(cmd.Context(), func(r recall.Reader) error {
				sessions, err := r.List(cmd.Context(), fromHere(filter))
				if err != nil {
					return err
				}
				if len(sessions) == 0 && isEmpty(cmd.Context(), r) {
					a.notef("%s", emptyStore)
				} else if len(sessions) == 0 {
					a.notef("no session passes the filters; without them, `unelide sessions` shows each agent and repository")
					a.noteUnknownRepo(cmd.Context(), r, fromHere(filter))
				}
				return a.printSessions(sessions, asJSON)
			})
		},
	}
	addFilterFlags(cmd.Flags(), &filter)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newSessionRow(s store.SessionInfo) sessionRow {
	return sessionRow{
		Revision: redact.Text(s.Revision),
		ID:       s.ID, Parent: s.Parent, Agent: redact.Text(s.Agent), Model: redact.Text(s.Model),
		Repo: redact.Text(s.Repo), Branch: redact.Text(s.Branch), Folder: redact.Text(s.Folder), Source: redact.Text(s.Source.Path),
		Events: s.Events, ToolCalls: s.ToolCalls, Folds: s.Folds,
		Started: s.Started.UTC(), Updated: s.Updated.UTC(), Expires: s.Expires.UTC(),
	}
}

func (a *app) printSessions(sessions []recall.Listed, asJSON bool) error {
	rows := make([]sessionRow, len(sessions))
	for i, s := range sessions {
		rows[i] = newSessionRow(s.SessionInfo)
		rows[i].Title = s.Title
	}
	if asJSON {
		return a.printJSON(sessionList{rows})
	}
	if len(rows) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tAGENT\tUPDATED\tEVENTS\tCALLS\tFOLDS\tREPO\tTITLE")
	for i, s := range rows {
		branch := ""
		if depth := sessions[i].Depth; depth > 0 {
			branch = strings.Repeat("  ", depth-1) + "└ "
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%s\t%s\n", branch+cell(s.ID), cell(s.Agent),
			timeCell(s.Updated), s.Events, s.ToolCalls, s.Folds, cell(cmp.Or(s.Repo, s.Folder)), cell(s.Title))
	}
	return table.Flush()
}
