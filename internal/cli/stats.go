package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/text/textutil"
)

func newStatsCommand(a *app) *cobra.Command {
	var filter recall.Filter
	var by string
	var simulate, asJSON bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Say what was saved, in tokens and money",
		Long: `Say what was saved, in tokens and money. The figures are net of Unelide's own
tools, recall rounds, summaries and the cache writes that folds cause.`,
		Example: `  unelide stats
  unelide stats --by model --since 30d
  unelide stats --simulate --budget 60000 --price my-model=3/0.3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains(stats.Groupings, by) {
				return usageErrorf("--by takes one of %s", strings.Join(stats.Groupings, ", "))
			}
			o := stats.Options{By: by, Prices: a.config.Prices}
			if simulate {
				o.Simulate = &a.config.Plan
			}
			return a.withReader(cmd.Context(), func(r recall.Reader) (err error) {
				o.Since, o.Until, err = filter.Period(time.Now())
				if err != nil {
					return err
				}
				sessions, err := r.Passing(cmd.Context(), fromHere(filter))
				if err != nil {
					return err
				}
				if len(sessions) == 0 {
					a.noteUnknownRepo(cmd.Context(), r, fromHere(filter))
				}
				report, err := stats.Of(cmd.Context(), r.Store, sessions, o)
				if err != nil {
					return err
				}
				if asJSON {
					return a.printJSON(report)
				}
				if len(report.Sections) == 0 {
					a.notef("%s", whyNoStats(filter != recall.Filter{}, simulate))
				}
				return a.printStats(report)
			})
		},
	}
	addFilterFlags(cmd.Flags(), &filter)
	config.AddFlags(cmd.Flags(), config.View|config.Money)
	cmd.Flags().StringVar(&by, "by", "day", "a row for each `GROUP`: "+strings.Join(stats.Groupings, ", "))
	cmd.Flags().BoolVar(&simulate, "simulate", false, "also replay the sessions that did not go through the proxy, under --budget")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func whyNoStats(filtered, simulated bool) string {
	none := "no request"
	if filtered {
		none += " that passes the filters"
	}
	if simulated {
		return "there is " + none + " to count"
	}
	return none + " went through the proxy; `unelide stats --simulate` shows what it would have saved on imported sessions"
}

func (a *app) printStats(report stats.Report) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for i, section := range report.Sections {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, section.Kind.Heading())
		fmt.Fprintln(table, strings.ToUpper(report.By+"\t"+strings.Join(section.Kind.Columns(), "\t")))
		for _, row := range append(section.Rows, section.Total) {
			fmt.Fprintln(table, cell(row.Name)+"\t"+strings.Join(row.Cells(), "\t"))
		}
		for _, note := range section.Notes(report.PricesDate) {
			fmt.Fprintln(table, note)
		}
		if section.Kind == stats.Simulated {
			fmt.Fprintf(table, "The budget is %s tokens; --budget sets it.\n", textutil.Number(a.config.Plan.Budget))
		}
	}
	return table.Flush()
}
