package cli

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source/importer"
	"github.com/unelide/unelide/internal/text/textutil"
)

func newSearchCommand(a *app) *cobra.Command {
	var req recall.SearchRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find messages, calls and results in stored sessions",
		Long: `Find messages, calls and results in stored sessions, the best first.

Any text is a query, and several words are one query. It finds parts of
identifiers and paths. Words in double quotes must appear as that phrase.`,
		Example: `  unelide search connection refused
  unelide search '"exit status 2"' --tool Bash --outcome failed
  unelide search timeout --repo . --agent codex --since 7d
  unelide search --no-verify --session 3f2a --json`,
		// A query may look like a flag, so the command parses its own.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := parseQuery(cmd.Flags(), args)
			if err != nil {
				return err
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			if err := a.loadConfig(cmd); err != nil {
				return err
			}
			if req.Limit < 1 {
				return usageErrorf("--limit is %d, and must be at least 1", req.Limit)
			}
			req.Query, req.Filter = query, fromHere(req.Filter)
			return a.withReader(cmd.Context(), func(r recall.Reader) error {
				return a.search(cmd.Context(), r, req, asJSON)
			})
		},
	}
	flags := cmd.Flags()
	flags.Var(optional{&req.Session}, "session", "only the session with this `ID` or unique prefix, and its sub-agents")
	flags.Var(optional{&req.Role}, "role", "only this `ROLE`: user, assistant, tool or system")
	flags.Var(optional{&req.Tool}, "tool", "only calls and results of the tool with this `NAME`")
	flags.Var(optional{&req.Outcome}, "outcome", "only results with this `OUTCOME`: ok, failed, denied or unknown")
	addFilterFlags(flags, &req.Filter)
	flags.IntVar(&req.Limit, "limit", recall.DefaultLimit, fmt.Sprintf("show at most `N` hits, up to %d", recall.MaxLimit))
	flags.StringVar(&req.Cursor, "cursor", "", "continue the same search from `CURSOR`")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// parseQuery sets the flags that are in args and gives the rest as the query.
// A word like --force is a query by itself. Beside other words it is more likely
// a misspelt filter, and taking it for a word would widen the search.
func parseQuery(flags *pflag.FlagSet, args []string) (string, error) {
	var ours, words []string
	var stray string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			words = append(words, args[i+1:]...)
			break
		}
		name, long := strings.CutPrefix(arg, "--")
		name, _, hasValue := strings.Cut(name, "=")
		switch flag := flags.Lookup(name); {
		case arg == "-h":
			ours = append(ours, arg)
		case long && flag != nil:
			ours = append(ours, arg)
			if !hasValue && flag.NoOptDefVal == "" && i+1 < len(args) {
				i++
				ours = append(ours, args[i])
			}
		default:
			if long && stray == "" && !strings.Contains(name, " ") {
				stray = "--" + name
			}
			words = append(words, arg)
		}
	}
	if stray != "" && len(words) > 1 {
		return "", withHint(usageErrorf("unknown flag: %s", stray),
			"to search for it, quote the whole query or put -- before it; `unelide search --help` lists the flags")
	}
	if err := flags.Parse(ours); err != nil {
		return "", usageErrorf("%w", err)
	}
	return strings.Join(words, " "), nil
}

// noteBacklog says if what was not found may only be waiting for an import.
func (a *app) noteBacklog(ctx context.Context, r recall.Reader) {
	byAgent, _ := importer.Pending(ctx, r.Store, r.Scope.Owner) // it is only a hint
	waiting := 0
	for _, n := range byAgent {
		waiting += n
	}
	if waiting > 0 {
		a.notef("note: the index is behind by %s; `unelide import` catches up", textutil.Count(waiting, "transcript"))
	}
}

func (a *app) search(ctx context.Context, r recall.Reader, req recall.SearchRequest, asJSON bool) error {
	r.PageChars = math.MaxInt // --limit is the bound here
	err := r.Store.Reindex(ctx, func() { a.notef("note: updating the search index for this version, which is done once") })
	if err != nil && ctx.Err() == nil {
		a.notef("warning: the search index could not be updated, so some hits may be missing: %v", err)
	}
	hits, err := r.Search(ctx, req)
	if err != nil {
		return hintMissing(ctx, r, err, sessionsHint)
	}
	if err := r.AddTitles(ctx, hits.Hits); err != nil {
		return err
	}
	if len(hits.Hits) == 0 && isEmpty(ctx, r) {
		a.notef("%s", emptyStore)
	} else if len(hits.Hits) == 0 && !asJSON {
		a.notef("no hits")
	}
	if len(hits.Hits) == 0 || hits.Partial {
		a.noteUnknownRepo(ctx, r, req.Filter)
		a.noteBacklog(ctx, r)
	}
	if asJSON {
		return a.printJSON(hits)
	}

	if note := hits.Correction(); note != "" {
		a.notef("%s", note)
	}
	if hits.Partial && len(hits.Hits) > 0 {
		a.notef("nothing has every word; these hits have some")
	}
	var b strings.Builder
	for _, hit := range hits.Hits {
		fmt.Fprintf(&b, "%s, session %s\n    %s\n", cell(hit.Heading()), cell(hit.Session), cell(hit.Snippet))
		date := "undated"
		if !hit.Time.IsZero() {
			date = timeCell(hit.Time)
		}
		fmt.Fprintf(&b, "    %s\n", cell(dotted(date, hit.Title)))
	}
	if err := a.printText(b.String()); err != nil {
		return err
	}
	if hits.NextCursor != "" {
		a.notef("%s: raise --limit, or repeat with --cursor %s", hits.LeftOut(), hits.NextCursor)
	}
	return nil
}
