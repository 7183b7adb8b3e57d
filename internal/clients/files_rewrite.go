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
		op := FileOp{Verb: Disturbed, By: "a formatter", Ending: languages[name]}
		if op.Ending == "" && !fileFormatters[name] || name == "cargo" { // cargo fmt takes the whole package, whatever it is given
			return []FileOp{op}
		}
		return op.limitedTo(slices.DeleteFunc(operands(args), func(arg string) bool { return formatters[arg] || arg == "check" }))
	}
	return nil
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
	case dashes >= 0:
		return op.limitedTo(rest[dashes+1:])
	case verb == "restore" || verb == "rm" || verb == "mv":
		return op.limitedTo(operands(rest))
	}
	return []FileOp{op}
}

// limitedTo gives op for each of names, unless one may be a folder or a pattern.
func (op FileOp) limitedTo(names []string) (ops []FileOp) {
	mayBeFolder := func(name string) bool { return path.Ext(strings.TrimLeft(path.Base(name), ".")) == "" }
	if !plainFiles(names) || slices.ContainsFunc(names, mayBeFolder) {
		return []FileOp{op}
	}
	for _, name := range names {
		ops = append(ops, FileOp{Verb: Disturbed, Path: name, By: op.By})
	}
	return ops
}
