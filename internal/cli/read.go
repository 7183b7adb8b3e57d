package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/recall"
)

func newReadCommand(a *app) *cobra.Command {
	var req recall.ReadRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "read REF",
		Short: "Print a message, call or result by its ref",
		Long: `Print one page of a message, call or result, or all of it.

A pipe or file gets exactly the text, with secrets redacted and nothing added.
What it is and how to continue go to stderr. With --raw it gets all of the
original text, secrets included. With --json, pictures and documents are in
"attachments", as base64.`,
		Example: `  unelide read r-k3x9q2mf --all > build.log
  unelide read r-k3x9q2mf --lines 120:180
  unelide read r-k3x9q2mf --grep '(?i)error|panic'`,
		Args: oneArg("REF"),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Ref, req.Media, req.Files = args[0], asJSON, !asJSON
			if req.Raw && req.Cursor != "" {
				return usageErrorf("--raw prints everything, so it takes no --cursor")
			}
			req.All = req.All || req.Raw
			return a.withReader(cmd.Context(), func(r recall.Reader) error {
				return a.read(cmd.Context(), r, req, asJSON)
			})
		},
	}
	flags := cmd.Flags()
	flags.Var(nonEmpty{&req.Lines}, "lines", "only lines `A:B`, A: or :B, from 1 and inclusive")
	flags.Var(nonEmpty{&req.Pattern}, "grep", "only lines that match the regular expression `RE`, numbered and with context")
	flags.StringVar(&req.Cursor, "cursor", "", "continue from the `CURSOR` that the last page gave")
	flags.BoolVar(&req.All, "all", false, "print everything instead of one page")
	flags.BoolVar(&req.Raw, "raw", false, "print everything as it was stored, secrets included")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) read(ctx context.Context, r recall.Reader, req recall.ReadRequest, asJSON bool) error {
	page, err := r.Read(ctx, req)
	if err != nil {
		return hintMissing(ctx, r, err, "`unelide search` finds refs; check that --store names the store that gave this one")
	}
	if asJSON {
		return a.printJSON(page)
	}
	a.notef("%s", page.Heading())
	if err := a.printText(page.Text); err != nil {
		return err
	}
	if page.Redacted {
		a.notef("for the exact text, run `unelide read %s --raw`", page.Ref)
	}
	if page.NextCursor != "" {
		a.notef("there is more: add --all, or run `unelide read %s --cursor %s`", page.Ref, page.NextCursor)
	}
	return nil
}
