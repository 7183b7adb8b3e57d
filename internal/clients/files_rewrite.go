package clients

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	rewritingGit = setOf(`am apply checkout cherry-pick merge pull rebase reset restore revert stash switch mv rm`)
	// formatters rewrite files when they are run, or named as a task or a flag.
	formatters = setOf(`fmt format fix gofumpt goimports rustfmt black isort --fix --write --in-place`)
	mereChecks = setOf(`--check --dry-run --diff -b -c --cached --staged --soft list show`)
	// languages gives the ending of the only files that a program formats.
	languages = map[string]string{
		"go": ".go", "gofmt": ".go", "gofumpt": ".go", "goimports": ".go", "golangci-lint": ".go",
		"cargo": ".rs", "rustfmt": ".rs", "black": ".py", "isort": ".py", "ruff": ".py",
	}
	// fileFormatters take any language, and change only what they are given.
	fileFormatters = setOf(`prettier biome eslint stylelint dprint`)
	// plainWords are the arguments that are known to be no file, and to take no value.
	plainWords = setOf(`check -w -s -l -q -f --quiet --force --worktree --ours --theirs`)
	// readingAgents are the kinds of sub-agent that clients offer for looking only.
	readingAgents = setOf(`explore explorer plan`)
)

// agentOps gives what a sub-agent may do to files, which its call never shows.
func agentOps(args gjson.Result) []FileOp {
	if readingAgents[strings.ToLower(field(args, "subagent_type", "agent_type").Str)] {
		return nil
	}
	return []FileOp{{Verb: Disturbed, By: "a sub-agent"}}
}

// rewrites gives the changes of a command that does not show the text that it writes.
func (s *stage) rewrites(name string, args []string) []FileOp {
	switch {
	case name == "git":
		return gitRewrites(args)
	case name == "sed" || name == "gsed" || name == "perl":
		files := editedInPlace(args)
		if files != nil && !plainFiles(files) {
			return []FileOp{{Verb: Disturbed, By: name + " -i"}}
		}
	case interpreters[name] && contains(s.input+strings.Join(args, " "), ".write", "writeFile"):
		return []FileOp{{Verb: Disturbed, By: "a script"}}
	case name == "patch" && !mereChecks.hasAny(args):
		return []FileOp{{Verb: Disturbed, By: "a patch"}}
	case formats(name, args):
		return formatterOps(name, args)
	}
	return nil
}

func formatterOps(name string, args []string) []FileOp {
	op := FileOp{Verb: Disturbed, By: "a formatter", Ending: languages[name]}
	task, _ := subcommand(args)
	switch {
	case (name == "go" || name == "cargo") && !formatters[task] && task != "clippy":
		op.Ending = "" // it runs a program of the project's own
	case name == "cargo" || name == "rustfmt": // they follow a file's modules
	case op.Ending != "" || fileFormatters[name]:
		return op.limitedTo(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return formatters[arg] || plainWords[arg] }))
	}
	return []FileOp{op}
}

func formats(name string, args []string) bool {
	switch {
	case name == "gofmt":
		return slices.Contains(args, "-w")
	case name == "echo" || name == "grep" || name == "rg" || name == "gh" || mereChecks.hasAny(args):
		return false
	}
	return formatters[name] || slices.ContainsFunc(args, func(arg string) bool {
		return formatters[arg[strings.LastIndexByte(arg, ':')+1:]] || arg == "lint-fix"
	})
}

func gitRewrites(args []string) []FileOp {
	verb, rest := subcommand(args)
	if !rewritingGit[verb] || mereChecks.hasAny(rest) {
		return nil
	}
	op := FileOp{Verb: Disturbed, By: "git " + verb}
	dashes := slices.Index(rest, "--")
	switch {
	case args[0] != verb: // an option such as -C may name another folder
	case verb == "checkout" && dashes >= 0:
		return op.limitedTo(rest[dashes+1:])
	case verb == "restore" || verb == "rm" || verb == "mv":
		return op.limitedTo(slices.DeleteFunc(slices.Clone(rest), func(arg string) bool { return arg == "--" || plainWords[arg] }))
	}
	return []FileOp{op}
}

// limitedTo gives op for each of args, if all are plainly names of files. An
// option among them may have one as its value.
func (op FileOp) limitedTo(args []string) (ops []FileOp) {
	isUnclear := func(arg string) bool {
		return hasPrefix(arg, "-", ":", "..") || strings.HasSuffix(arg, "/") || path.Ext(strings.TrimLeft(path.Base(arg), ".")) == ""
	}
	if !plainFiles(args) || slices.ContainsFunc(args, isUnclear) {
		return []FileOp{op}
	}
	for _, name := range args {
		ops = append(ops, FileOp{Verb: Disturbed, Path: name, By: op.By})
	}
	return ops
}
