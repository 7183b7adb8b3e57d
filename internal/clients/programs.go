package clients

import (
	"slices"
	"strings"
)

var (
	testPrograms = setOf(`pytest py.test unittest nosetests nose2 tox nox jest vitest mocha ava karma jasmine rspec phpunit pest
		ctest bats gotestsum ginkgo prove busted behave invoke-pester`)
	// taskRunners run tests when their subcommand or task is named for them.
	taskRunners = setOf(`go cargo npm pnpm yarn bun deno make gmake just mise task rake mix dotnet swift zig dart flutter
		bazel bazelisk buck2 mvn mvnw gradle gradlew sbt lein stack cabal dune meson ninja composer rails playwright
		turbo nx ng forge xcodebuild hatch manage.py django-admin artisan`)
	// severalTasks are the runners that take a list of tasks.
	severalTasks = setOf(`make gmake mvn mvnw gradle gradlew sbt xcodebuild turbo`)
	interpreters = setOf(`python python2 python3 node tsx ruby php sh bash zsh pwsh`)
	// rehearsals are the flags that stop a command from doing its work.
	rehearsals = setOf(`--help --version --dry-run --no-run --collect-only --list --listTests -list`)
)

// runsTests reports whether a simple command runs tests.
func runsTests(words []string) bool {
	name, args := program(words[0]), words[1:]
	if rehearsals.hasAny(args) {
		return false
	}
	if interpreters[name] {
		if slices.Contains(args, "--test") {
			return true
		}
		script, rest := subcommand(args)
		name, args = program(script), rest
	} else if !taskRunners[name] && !strings.ContainsAny(words[0], `/\`) {
		return testPrograms[name]
	}
	if !taskRunners[name] {
		return testPrograms[name] || isTestScript(name)
	}
	if severalTasks[name] {
		for task, rest := subcommand(args); task != ""; task, rest = subcommand(rest) {
			if isTestTask(task) || task == "verify" || task == "check" && name != "turbo" {
				return true
			}
		}
		return false
	}
	if name == "pnpm" && len(args) > 0 && args[0] == "-w" { // unlike npm's, it takes no value
		args = args[1:]
	}
	task, rest := subcommand(args)
	if task == "workspace" && len(rest) > 0 {
		task, rest = subcommand(rest[1:])
	}
	if name != "go" && name != "cargo" && (task == "run" || task == "run-script" || task == "r") {
		task, _ = subcommand(rest)
	}
	return isTestTask(task) || testPrograms[task] || task == "t" && (name == "npm" || name == "pnpm" || name == "cargo")
}

var (
	testWords = setOf(`test tests e2e spec nextest unittest runtest runtests`)
	// choreWords mark a task that only prepares or inspects tests.
	choreWords = setOf(`build compile lint clean generate gen setup install format fmt typecheck`)
)

func isTestTask(task string) bool {
	words := strings.FieldsFunc(task, func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	return !contains(task, "=", "/", " ") && testWords.hasAny(words) && !choreWords.hasAny(words)
}

func isTestScript(name string) bool { return name != "test" && isTestTask(name) }

var (
	changingPrograms = setOf(`rm rmdir mv cp mkdir touch ln chmod chown dd truncate patch rsync scp kill pkill killall
		remove-item move-item copy-item new-item set-content add-content out-file stop-process`)
	// managers change things when their subcommand is one of changingSubcommands.
	managers = setOf(`npm pnpm yarn bun pip pip3 pipx uv poetry cargo gem bundle composer brew apt apt-get dnf yum apk
		conda mise make just docker podman kubectl helm terraform tofu pulumi systemctl fly flyctl vercel netlify
		wrangler firebase serverless cdk twine dotnet`)
	// cloudPrograms name what they act on before the verb.
	cloudPrograms       = setOf(`gh glab aws gcloud az`)
	changingSubcommands = setOf(`install i ci add uninstall remove rm rmi update upgrade publish deploy release push
		apply destroy delete create up down start stop restart scale rollback upload prune`)
	cloudVerbs = setOf(`create merge comment close reopen edit delete review ready upload set rerun cancel fork
		clone checkout deploy update put cp mv rm sync terminate enable disable`)
	changingMethods = setOf(`POST PUT PATCH DELETE`)
	changingGit     = setOf(`add am apply checkout cherry-pick clean clone commit init merge mv pull push rebase reset
		restore revert rm switch update-ref`)
)

// hasEffect reports whether a simple command is known to change something.
func hasEffect(name string, args []string) bool {
	sub, rest := subcommand(args)
	switch {
	case rehearsals.hasAny(args):
		return false
	case name == "git":
		return gitChanges(sub, rest)
	case name == "go":
		return sub == "install" || sub == "get" || sub == "generate" || sub == "mod" && slices.Contains(rest, "tidy")
	case name == "find":
		return slices.Contains(args, "-delete")
	case name == "curl", name == "wget", name == "http", name == "gh" && sub == "api":
		return sends(name, args)
	case cloudPrograms[name]:
		verb, _ := subcommand(rest)
		return cloudVerbs[leading(verb, isLetter)]
	case managers[name]:
		if sub == "run" || sub == "pip" || sub == "compose" || sub == "tool" {
			sub, _ = subcommand(rest)
		}
		return changingSubcommands[sub] && (sub != "ci" || name == "npm") || hasPrefix(sub, "deploy")
	}
	return changingPrograms[name]
}

var (
	gitListing = setOf(`list show get-url -l -a -r -v -vv --all --contains --merged --no-merged --points-at --get --get-all`)
	gitRemoval = setOf(`-d -D --delete`)
)

func gitChanges(sub string, args []string) bool {
	switch sub {
	case "stash":
		return !gitListing.hasAny(args)
	case "tag":
		return len(operands(args)) > 0 && (!gitListing.hasAny(args) || slices.Contains(args, "-a"))
	case "branch", "worktree", "remote":
		return gitRemoval.hasAny(args) || len(operands(args)) > 0 && !gitListing.hasAny(args)
	case "config":
		return len(operands(args)) > 1 && !gitListing.hasAny(args)
	}
	return changingGit[sub] && !slices.Contains(args, "--check")
}

// sends reports whether an HTTP client's arguments make a request that changes things.
func sends(name string, args []string) bool {
	if slices.Contains(args, "graphql") {
		return slices.ContainsFunc(args, func(arg string) bool { return contains(arg, "mutation") })
	}
	body := false
	for _, arg := range args {
		method, _ := cutPrefix(arg, "-X", "--request=", "--method=")
		if changingMethods[method] || method == "GET" || arg == "-G" {
			return changingMethods[method]
		}
		body = body || hasPrefix(arg, "--data", "--form", "--post-", "--upload-file") || arg == "-d" || arg == "-F" ||
			name == "curl" && (arg == "--json" || arg == "-T") ||
			name == "gh" && (arg == "-f" || arg == "--field" || arg == "--raw-field" || arg == "--input")
	}
	return body
}
