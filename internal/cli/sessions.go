package cli

import (
	"cmp"
	"fmt"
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
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the stored sessions, the latest first",
		Example: `  unelide sessions
  unelide sessions --json | jq -r '.sessions[].id'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withReader(cmd.Context(), func(r recall.Reader) error {
				sessions, err := r.Sessions(cmd.Context())
				if err != nil {
					return err
				}
				return a.printSessions(sessions, asJSON)
			})
		},
	}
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

func (a *app) printSessions(sessions []store.SessionInfo, asJSON bool) error {
	rows := make([]sessionRow, len(sessions))
	for i, s := range sessions {
		rows[i] = newSessionRow(s)
	}
	if len(rows) == 0 {
		a.notef("%s", emptyStore)
	}
	if asJSON {
		return a.printJSON(sessionList{rows})
	}
	if len(rows) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tAGENT\tUPDATED\tEVENTS\tCALLS\tFOLDS\tREPO")
	for _, s := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%s\n",
			cell(s.ID), cell(s.Agent), timeCell(s.Updated), s.Events, s.ToolCalls, s.Folds, cell(cmp.Or(s.Repo, s.Folder)))
	}
	return table.Flush()
}
