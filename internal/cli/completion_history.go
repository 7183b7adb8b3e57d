package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
)

// historyFlags has the flags whose values come from the user's sessions.
var historyFlags = map[string]cobra.CompletionFunc{
	"session": completeSession, "from": completeSession, "asking": completeSession,
	"repo":  fromSessions(func(s store.SessionInfo) string { return redact.Text(s.Repo) }),
	"agent": fromSessions(func(s store.SessionInfo) string { return redact.Text(s.Agent) }),
	"since": completeTime, "until": completeTime,
}

var (
	completeSession = fromSessions(func(s store.SessionInfo) string { return s.ID })
	completeTime    = cobra.FixedCompletions([]string{"today", "yesterday", "7d", "30d"}, cobra.ShellCompDirectiveNoFileComp)
)

// fromSessions offers one field of the stored sessions. It creates no store, and
// offers nothing if there is none to read.
func fromSessions(field func(store.SessionInfo) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		var a app
		if a.loadConfig(cmd) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		_ = a.withExisting(cmd.Context(), func(s store.Store) error {
			sessions, err := s.Sessions(cmd.Context(), a.config.Owner)
			for _, info := range sessions {
				if value := field(info); value == cell(value) && strings.HasPrefix(value, typed) {
					offers = append(offers, value)
				}
			}
			return err
		})
		slices.Sort(offers)
		return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
	}
}
