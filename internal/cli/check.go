package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

type checkJSON struct {
	Sound    bool         `json:"sound"`
	Sessions int          `json:"sessions"`
	Events   int          `json:"events"`
	Bodies   int          `json:"bodies"`
	Records  int          `json:"records"`
	Damage   []damageJSON `json:"damage"`
	Repaired []damageJSON `json:"repaired,omitempty"`
}

type damageJSON struct {
	Part    store.Part     `json:"part"`
	Owner   string         `json:"owner,omitempty"`
	Session string         `json:"session,omitempty"`
	Ref     transcript.Ref `json:"ref,omitempty"`
	Problem string         `json:"problem"`
}

func newCheckCommand(a *app) *cobra.Command {
	var repair, asJSON bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify the store, and name any damage",
		Long: `Verify the whole store, of every owner: the database's pages, hashes, ids, refs,
records, counts and the search index. It is safe while the store is in use.

It exits 0 if the store is sound, and 1 if not.`,
		Example: `  unelide check
  unelide check --repair`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withExisting(cmd.Context(), func(s store.Store) error { return a.check(cmd.Context(), s, repair, asJSON) })
		},
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "rebuild the search index and the counts; writers wait meanwhile")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) check(ctx context.Context, s store.Store, repair, asJSON bool) error {
	found, err := s.Check(ctx)
	if err != nil {
		return err
	}
	var repaired []store.Damage
	var repairErr error
	if repair {
		repairErr = s.Repair(ctx)
		if repairErr == nil {
			before := found.Damage
			found, err = s.Check(ctx)
			if err != nil {
				return err
			}
			left := map[store.Damage]bool{}
			for _, d := range found.Damage {
				left[d] = true
			}
			repaired = slices.DeleteFunc(before, func(d store.Damage) bool { return left[d] })
		}
	}
	report := checkJSON{
		Sound: len(found.Damage) == 0, Sessions: found.Sessions, Events: found.Events, Bodies: found.Bodies, Records: found.Records,
		Damage: damageList(found.Damage), Repaired: damageList(repaired),
	}
	if asJSON {
		err = a.printJSON(report)
	} else {
		err = a.printText(report.String())
	}
	switch {
	case repairErr != nil:
		return fmt.Errorf("nothing was repaired: %w", repairErr)
	case err != nil || report.Sound:
		return err
	}
	hint := "`unelide check --repair` rebuilds the search index and the counts"
	if repair || slices.ContainsFunc(found.Damage, func(d store.Damage) bool { return !d.Part.Derived() }) {
		hint = "restore a backup, or export the sessions that are not named and import them into a new store"
	}
	return withHint(errors.New("the store is damaged"), hint)
}

func damageList(damage []store.Damage) []damageJSON {
	list := make([]damageJSON, len(damage))
	for i, d := range damage {
		list[i] = damageJSON(d)
	}
	return list
}

func (r checkJSON) String() string {
	var b strings.Builder
	for _, d := range r.Repaired {
		fmt.Fprintln(&b, "repaired", d)
	}
	for _, d := range r.Damage {
		fmt.Fprintln(&b, "damaged", d)
	}
	verdict := "the store is sound"
	if !r.Sound {
		verdict = "found " + textutil.Count(len(r.Damage), "fault")
	}
	fmt.Fprintf(&b, "checked %s, %s, %s and %s: %s\n", textutil.Count(r.Sessions, "session"), textutil.Count(r.Events, "event"),
		textutil.Count(r.Bodies, "text"), textutil.Count(r.Records, "record"), verdict)
	return b.String()
}

func (d damageJSON) String() string {
	s := string(d.Part)
	for _, place := range [][2]string{{"owner", d.Owner}, {"session", d.Session}, {"ref", string(d.Ref)}} {
		if place[1] != "" {
			s += ", " + place[0] + " " + cell(place[1])
		}
	}
	return s + ": " + cell(d.Problem)
}
