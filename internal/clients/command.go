package clients

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (a *Action) readCommand(command string) {
	stages := split(command)
	if len(stages) == 1 {
		if script, ok := shellScript(stages[0].words); ok {
			command, stages = script, split(script)
		}
	}
	a.Command, a.Arg = command, command
	if len(stages) > 1 && len(stages[0].words) == 2 && stages[0].words[0] == "cd" && !strings.HasSuffix(command[:stages[0].end], "|") &&
		hasPrefix(strings.TrimSpace(command), "cd ") {
		a.Arg = command[stages[0].end:]
		if folder := stages[0].words[1]; a.Folder == "" || hasPrefix(folder, "/", "~", "$") || contains(folder, ":") {
			a.Folder = folder
		} else {
			a.Folder = path.Join(a.Folder, folder)
		}
	}
	a.readStages(stages, 0)
}

func (a *Action) readStages(stages []*stage, depth int) {
	for _, s := range stages {
		a.write(s.writes)
		words := unwrapRunners(s.words)
		if len(words) == 0 {
			continue
		}
		if script, ok := shellScript(words); ok && depth < maxNesting {
			a.readStages(split(script), depth+1)
			continue
		}
		name, args := program(words[0]), words[1:]
		a.Test = a.Test || runsTests(words)
		a.Effect = a.Effect || hasEffect(name, args)
		switch name {
		case "git":
			if sub, rest := subcommand(args); sub == "commit" && !rehearsals.hasAny(rest) {
				a.Commit, a.Subject = true, cmp.Or(commitSubject(rest, s.input), a.Subject)
			}
		case "apply_patch", "applypatch":
			a.readPatch(s.input + strings.Join(args, "\n"))
		case "tee":
			a.write(operands(args))
		case "sed", "gsed", "perl":
			a.write(editedInPlace(args))
		}
	}
}

// write notes the files that are plainly named.
func (a *Action) write(files []string) {
	for _, file := range files {
		if file == "" || hasPrefix(file, "/dev/", "=") || strings.EqualFold(file, "$null") || strings.EqualFold(file, "nul") {
			continue
		}
		a.Effect = true
		if !strings.ContainsAny(file, "$*?`{\n") {
			a.Changed = append(a.Changed, file)
		}
	}
}

// program gives a command word without its folder and Windows ending.
func program(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

var shells = setOf(`sh bash zsh dash fish pwsh powershell`)

// shellScript gives the script of a command such as bash -lc SCRIPT.
func shellScript(words []string) (string, bool) {
	if len(words) < 3 || !shells[program(words[0])] {
		return "", false
	}
	for i, flag := range words[1 : len(words)-1] {
		if !hasPrefix(flag, "-") {
			break
		}
		if strings.EqualFold(flag, "-command") || len(flag) <= 4 && strings.HasSuffix(flag, "c") {
			return words[i+2], true
		}
	}
	return "", false
}

var (
	// prefixes run the command that follows them.
	prefixes = setOf(`if then else elif do while until ! { sudo env time timeout gtimeout nice nohup exec xargs stdbuf
		npx bunx pnpx uvx xvfb-run dotenv cross-env caffeinate`)
	// runners do so after a word of their own.
	runners = map[string]set{
		"uv": setOf(`run`), "poetry": setOf(`run`), "pipenv": setOf(`run`), "pdm": setOf(`run`), "hatch": setOf(`run`),
		"conda": setOf(`run`), "coverage": setOf(`run`), "bundle": setOf(`exec`), "npm": setOf(`exec`),
		"pnpm": setOf(`exec dlx`), "yarn": setOf(`exec dlx`), "bun": setOf(`x`), "mise": setOf(`exec x`),
	}
	// valueFlags come before a subcommand and take the next word as their value.
	valueFlags = setOf(`-C -c -f -F -R -u -n -w --filter --prefix --cwd --dir --directory --project --workspace --with
		--extra --group --python --package --repo --git-dir --work-tree --manifest-path --namespace --context --file`)
)

// unwrapRunners skips assignments, keywords and programs that only start another.
func unwrapRunners(words []string) []string {
	for len(words) > 0 {
		name := program(words[0])
		switch variable := leading(words[0], isName); {
		case variable != "" && hasPrefix(words[0][len(variable):], "="):
			words = words[1:]
		case prefixes[name]:
			words = skipFlags(words[1:])
			if len(words) > 0 && leading(words[0], isDigit) != "" { // a duration
				words = words[1:]
			}
		case hasPrefix(name, "python") && len(words) > 2 && words[1] == "-m":
			words = words[2:]
		default:
			sub, rest := subcommand(words[1:])
			if !runners[name][sub] {
				return words
			}
			words = skipFlags(rest)
			for len(words) > 0 && name == "mise" && (contains(words[0], "@") || words[0] == "--") {
				words = words[1:]
			}
		}
	}
	return nil
}

func skipFlags(args []string) []string {
	for len(args) > 0 && hasPrefix(args[0], "-", "+") {
		if valueFlags[args[0]] && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func subcommand(args []string) (string, []string) {
	args = skipFlags(args)
	if len(args) == 0 {
		return "", nil
	}
	return args[0], args[1:]
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

// editedInPlace gives the files of sed -i or perl -pi.
func editedInPlace(args []string) []string {
	var files []string
	inPlace, scripted := false, false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-e" || arg == "-f" || arg == "-pe" || arg == "--expression":
			scripted = true
			i++
		case hasPrefix(arg, "-"):
			inPlace = inPlace || hasPrefix(strings.TrimLeft(arg, "-0Enpr"), "i")
		case arg != "":
			files = append(files, arg)
		}
	}
	if !inPlace || len(files) == 0 {
		return nil
	}
	if !scripted {
		return files[1:]
	}
	return files
}

// commitSubject gives the first line of the message in git commit's arguments or input.
func commitSubject(args []string, input string) string {
	message := input
	for i, arg := range args {
		if attached, ok := strings.CutPrefix(arg, "--message="); ok {
			message = attached
			break
		}
		flags := hasPrefix(arg, "-") && strings.TrimLeft(arg[1:], "aqsnvS") == "m"
		if (flags || arg == "--message") && i+1 < len(args) {
			message = args[i+1]
			break
		}
		if attached, ok := cutPrefix(arg, "-m", "-am"); ok {
			message = attached
			break
		}
	}
	subject := strings.TrimSpace(firstLine(strings.TrimSpace(message)))
	if hasPrefix(subject, "$") && !contains(subject, " ") { // not known until it runs
		return ""
	}
	return subject
}
