package clients

import (
	"path"
	"slices"
	"strings"
)

// A GitStep is a git command that bears on which changes are committed.
type GitStep struct {
	Verb    string   // "add", "commit" or "reset"
	Paths   []string // that it takes, relative to the call's folder; "." for all
	All     bool     // it may also take files above the call's folder
	Target  string   // of a reset, the commit that it moves the branch to, if it names one
	Tracked bool     // it takes every file that git already knows
	Unclear bool     // it takes files that the command does not name
}

// GitSteps gives those steps of a shell command, in order.
func GitSteps(command string) (steps []GitStep) {
	if !strings.Contains(command, "git") {
		return nil
	}
	moved := false // a cd after the first is not part of the call's folder
	for i, s := range split(command) {
		words := unwrapRunners(s.words)
		if len(words) == 0 {
			continue
		}
		moved = moved || i > 0 && words[0] == "cd"
		if program(words[0]) != "git" {
			continue
		}
		verb, args := subcommand(words[1:])
		if !slices.Contains([]string{"add", "commit", "reset"}, verb) || slices.Contains(args, "--dry-run") {
			continue
		}
		step := gitStep(verb, args)
		if moved || len(words) > 1 && words[1] == "-C" {
			step = GitStep{Verb: verb, Unclear: true}
		}
		steps = append(steps, step)
	}
	return steps
}

func gitStep(verb string, args []string) GitStep {
	step, all := GitStep{Verb: verb}, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		short := hasPrefix(arg, "-") && !hasPrefix(arg, "--")
		switch {
		case verb == "commit" && short:
			flags := leading(arg[1:], func(c byte) bool { return !strings.ContainsRune("mFCc", rune(c)) })
			step.Tracked = step.Tracked || strings.Contains(flags, "a")
			if len(arg) == len(flags)+2 { // the last flag's value is the next word
				i++
			}
		case slices.Contains([]string{"--message", "--file", "--author", "--date", "--trailer", "--fixup"}, arg):
			i++
		case arg == "-u" || arg == "--update" || arg == "--all" && verb == "commit":
			step.Tracked = true
		case arg == "-A" || arg == "--all":
			all = true
		case arg == "-p" || arg == "--patch" || arg == "-N" || hasPrefix(arg, ":", "~") || strings.ContainsAny(arg, "$*?{`") && !hasPrefix(arg, "-"):
			return GitStep{Verb: verb, Unclear: true}
		case !hasPrefix(arg, "-"):
			step.Paths = append(step.Paths, path.Clean(arg))
		}
	}
	if all && len(step.Paths) == 0 {
		step.Paths, step.All = []string{"."}, true
	}
	if verb == "reset" && len(step.Paths) == 1 && step.Paths[0] != "HEAD" &&
		contains(strings.Join(args, " "), "--hard", "--soft", "--mixed", "--keep", "HEAD~", "HEAD^") {
		step.Target = step.Paths[0]
	}
	step.Unclear = verb == "add" && !step.Tracked && len(step.Paths) == 0 // as under xargs
	return step
}
