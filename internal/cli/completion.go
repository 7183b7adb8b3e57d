package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/wire"
)

var (
	clientNames = clients.Commands()

	// flagChoices has the flags that take one of a few words.
	flagChoices = map[string][]string{
		"api":               wire.Names(),
		"by":                stats.Groupings,
		"to":                wire.Names(),
		"evidence":          {"off", "on", "all-agents"},
		"log-format":        {"text", "json"},
		"log-level":         {"debug", "info", "warn", "error"},
		"mode":              {"index", "notes", "summary", "marker"},
		"outcome":           {"ok", "failed", "denied", "unknown"},
		"recall-scope":      {"session", "repository"},
		"evidence-provider": {"unelide", "obelisk"},
		"role":              {"user", "assistant", "tool", "system"},
		"trigger":           evidence.Triggers,
	}
)

// addCompletionCommand adds Cobra's command, made to behave like the others.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Short = "Print the script that completes commands and flags in a shell"
	cmd.Example = `  unelide completion bash > unelide.bash
  unelide completion zsh > _unelide`
	cmd.RunE = func(*cobra.Command, []string) error {
		return usageErrorf("completion needs bash, zsh, fish or powershell")
	}
}

// addCompletions readies cmd and its subcommands to answer a shell, and not to run.
func addCompletions(cmd *cobra.Command) {
	if cmd.DisableFlagParsing {
		// Cobra completes the values only of flags that it parses.
		cmd.DisableFlagParsing, cmd.FParseErrWhitelist.UnknownFlags = false, true
	}
	switch {
	case strings.Contains(cmd.Use, "CLIENT"):
		cmd.ValidArgsFunction = completeClient
	case strings.Contains(cmd.Use, "SESSION") && !namesFile(cmd.Use):
		cmd.ValidArgsFunction = completeSession
	case !namesFile(cmd.Use):
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(f); !namesFile(placeholder) {
			complete := historyFlags[f.Name]
			if complete == nil {
				complete = cobra.FixedCompletions(choicesOf(f), cobra.ShellCompDirectiveNoFileComp)
			}
			// It fails only for a flag that is missing or has been registered.
			_ = cmd.RegisterFlagCompletionFunc(f.Name, complete)
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func namesFile(usage string) bool {
	return strings.Contains(usage, "FILE") || strings.Contains(usage, "PATH") || strings.Contains(usage, "DEST")
}

func choicesOf(f *pflag.Flag) []string {
	if f.DefValue == "false" { // eval's --evidence is a plain switch
		return nil
	}
	return flagChoices[f.Name]
}

func completeClient(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return clientNames, cobra.ShellCompDirectiveNoFileComp
}
