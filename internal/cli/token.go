package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/serve/server"
	"github.com/unelide/unelide/internal/store"
)

func newTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke the access tokens of `serve --auth`",
		Example: `  unelide token create --owner platform --name ci
  unelide token list
  unelide token revoke 3f2a9c01b7de`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usageErrorf("token needs create, list or revoke") },
	}
	cmd.AddCommand(newTokenCreateCommand(a), newTokenListCommand(a), newTokenRevokeCommand(a))
	return cmd
}

// tokens gives those of the owner that --owner names, or else everyone's.
func (a *app) tokens(ctx context.Context, s store.Owners) ([]store.Token, error) {
	all, err := s.Tokens(ctx)
	return slices.DeleteFunc(all, func(t store.Token) bool { return a.config.Owner != "" && t.Owner != a.config.Owner }), err
}

func newTokenCreateCommand(a *app) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:     "create --owner NAME",
		Short:   "Print a new token. It is shown only this once",
		Example: "  unelide token create --owner platform --name ci",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.config.Owner == "" {
				return withHint(usageErrorf("a token needs an owner"), "say whose sessions it opens, as in --owner platform")
			}
			if _, err := config.ParseName(name); err != nil && cmd.Flags().Changed("name") {
				return usageErrorf("--name: %w", err)
			}
			e, err := a.openEngine(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			secret, t := server.NewToken(a.config.Owner, name)
			if err := e.Store().AddToken(cmd.Context(), t); err != nil {
				return err
			}
			a.notef("created token %s for %s; it cannot be shown again", t.ID(), t.Owner)
			_, err = fmt.Fprintln(a.stdout, secret)
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "a `LABEL` that says where the token is used")
	return cmd
}

type tokenList struct {
	Tokens []tokenRow `json:"tokens"`
}

type tokenRow struct {
	ID         string    `json:"id"`
	Owner      string    `json:"owner"`
	Name       string    `json:"name,omitempty"`
	Created    time.Time `json:"created"`
	Revoked    time.Time `json:"revoked,omitzero"`
	OwnerBytes int64     `json:"owner_bytes"`
}

func newTokenListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tokens, with the storage that their owners use",
		Example: `  unelide token list
  unelide token list --owner platform --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withExisting(cmd.Context(), func(s store.Store) error {
				tokens, err := a.tokens(cmd.Context(), s)
				if err != nil {
					return err
				}
				rows := make([]tokenRow, len(tokens))
				for i, t := range tokens {
					used, err := s.StoredBytes(cmd.Context(), t.Owner)
					if err != nil {
						return err
					}
					rows[i] = tokenRow{t.ID(), t.Owner, t.Name, t.Created, t.Revoked, used}
				}
				if asJSON {
					return a.printJSON(tokenList{rows})
				}
				return a.printTokens(rows)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

const createTokenHint = "make one with `unelide token create --owner NAME`"

func (a *app) printTokens(rows []tokenRow) error {
	if len(rows) == 0 {
		a.notef("there are no tokens: %s", createTokenHint)
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tOWNER\tNAME\tCREATED\tREVOKED\tOWNER'S BYTES")
	for _, t := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\n", t.ID, cell(t.Owner), cell(t.Name), timeCell(t.Created), timeCell(t.Revoked), t.OwnerBytes)
	}
	return table.Flush()
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return cell("")
	}
	return t.Local().Format("2006-01-02 15:04")
}

func newTokenRevokeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Refuse a token from the next request on. Name it by its id, or give the token itself",
		Example: "  unelide token revoke 3f2a9c01b7de",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withExisting(cmd.Context(), func(s store.Store) error { return a.revoke(cmd.Context(), s, args[0]) })
		},
	}
}

// revoke never repeats named, which may be a secret.
func (a *app) revoke(ctx context.Context, s store.Owners, named string) error {
	tokens, err := a.tokens(ctx, s)
	if err != nil {
		return err
	}
	hash := server.HashToken(named)
	i := slices.IndexFunc(tokens, func(t store.Token) bool { return t.ID() == named || t.Hash == hash })
	if i < 0 {
		return withHint(errors.New("there is no such token"), "`unelide token list` gives the ids")
	}
	t := tokens[i]
	if !t.Live() {
		a.notef("token %s of %s was already revoked", t.ID(), t.Owner)
		return nil
	}
	t.Revoked = time.Now()
	if err := s.AddToken(ctx, t); err != nil {
		return err
	}
	a.notef("revoked token %s of %s", t.ID(), t.Owner)
	return nil
}
