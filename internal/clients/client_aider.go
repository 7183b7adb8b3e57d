package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aider has no tools. It puts files, command output and its own notes in the user's role.
var aider = Client{
	Name: "Aider", Agent: "aider", Anonymous: true,
	Command: "aider", launch: launchAider, Offline: strings.Fields(`--list-models --models --shell-completions --upgrade --update`),
	vocabulary: vocabulary{
		summaries:    []string{"I spoke to you previously about a number of things.\n"},
		notices:      slices.Concat(aiderFiles, aiderNotes, []string{aiderEndsExamples, "I did `git reset --hard HEAD~1` to discard the last edits."}),
		wholeNotices: []string{aiderUpdated},
		injections:   slices.Concat(resent(aiderFiles...), passing(aiderNotes...), passing(aiderUpdated), passing(aiderRules...)),
	},
}

// aiderFiles open the messages with the repository's map and the files' present text.
var aiderFiles = []string{
	"I have *added these files to the chat*", "These files have been *added these files to the chat*",
	"Here are some READ ONLY files, provided for your reference.", "Here are summaries of some files present in my git repo",
	"I am working with you on code in a git repository.\nHere are summaries", "I am not sharing any files that you can edit yet.",
	"I am not sharing the full contents of any files with you yet.", "Don't try and edit any existing code without asking me to add the files",
}

var aiderNotes = []string{
	"I committed the changes with git hash ", "I didn't see any properly formatted edits in your reply?!",
	"I added these files to the chat: ", "# Fix any errors below, if possible.",
	"# 1 SEARCH/REPLACE block failed to match!", "# 2 SEARCH/REPLACE blocks failed to match!", "# 3 SEARCH/REPLACE blocks failed to match!",
}

// aiderRules open the reminder of the edit format, which follows the newest request.
var aiderRules = []string{
	"# *SEARCH/REPLACE block* Rules:", "# File editing rules:", "# V4A Diff Format Rules:",
	"To suggest changes to a file you MUST return the entire content of the updated file.",
}

const (
	aiderUpdated      = "I updated the files."
	aiderEndsExamples = "I switched to a new code base. Please don't consider the above files"
)

// EndsExamples reports whether a message says that the turns before it were only a demonstration.
func EndsExamples(text string) bool { return hasPrefix(text, aiderEndsExamples) }

// Acknowledges reports whether a reply is one that Aider writes in the model's name, to keep the roles alternating.
func Acknowledges(reply string) bool {
	return slices.Contains([]string{
		"Ok.", "Ok, any changes I propose will be to those files.", "Ok, I will use these files as references.",
		"Ok, I won't try and edit those files without asking first.",
	}, reply)
}

// withoutAiderRules takes the reminder off the end of a request.
func withoutAiderRules(text string) string {
	for _, opening := range aiderRules {
		text, _, _ = strings.Cut(text, "\n\n"+opening)
	}
	return text
}

// aiderCommand gives the command whose output a message holds, or "".
func aiderCommand(text string) string {
	rest, ok := strings.CutPrefix(text, "I ran this command:\n\n")
	if !ok {
		return ""
	}
	command, _, ok := strings.Cut(rest, "\n\nAnd got this output:")
	if !ok {
		return ""
	}
	return command
}

// aiderConfig is what we need of .aider.conf.yml.
type aiderConfig struct {
	Model   string    `yaml:"model"`
	EnvFile string    `yaml:"env-file"`
	BaseURL string    `yaml:"openai-api-base"`
	SetEnv  yaml.Node `yaml:"set-env"` // one NAME=VALUE, or a list
}

// launchAider adds LiteLLM's variables to Aider's set-env option, which alone beats
// its .env files. The option is taken whole from one place, so ours join the user's there.
func launchAider(l *Launch) error {
	folders := []string{l.UserHome, l.repositoryRoot(), l.Dir}
	config, err := readAiderConfig(l, folders)
	if err != nil {
		return err
	}
	dotenv := l.readDotenv(l.UserHome) + "\n" + l.readDotenv(folders[1]) + "\n" + l.readDotenv(l.Dir)
	if path := cmp.Or(l.Args.last("--env-file"), l.Getenv("AIDER_ENV_FILE"), config.EnvFile); path != "" {
		data, _ := l.ReadFile(path) // Aider skips a file that it cannot read
		dotenv += "\n" + string(data)
	}
	getenv := func(name string) string { return cmp.Or(dotenvValue(dotenv, name), l.Getenv(name)) }

	var own []string
	flags := l.Args.find("--set-env")
	for _, flag := range flags {
		own = append(own, flag.value)
	}
	if len(flags) == 0 {
		own = aiderList(getenv("AIDER_SET_ENV"), &config.SetEnv)
	}
	set := strings.Join(own, "\n")
	if base := cmp.Or(l.Args.last("--openai-api-base"), getenv("AIDER_OPENAI_API_BASE"), config.BaseURL); base != "" {
		set += "\nOPENAI_API_BASE=" + base
	}
	model := cmp.Or(l.Args.last("--model"), getenv("AIDER_MODEL"), config.Model)
	ours, err := l.routeLiteLLM(model, func(name string) string { return cmp.Or(dotenvValue(set, name), getenv(name)) })
	if err != nil {
		return err
	}
	noteAiderModelURLs(l, folders)

	if len(flags) == 0 && dotenvValue(dotenv, "AIDER_SET_ENV") == "" {
		list, _ := json.Marshal(append(own, ours...)) // strings cannot fail
		l.setenv("AIDER_SET_ENV", string(list))
		return nil
	}
	if len(flags) == 0 {
		// The file would replace our variable, and the user's values may be too secret for a command line.
		l.bypass("a .env file sets AIDER_SET_ENV")
		return nil
	}
	for _, variable := range ours {
		l.Args = slices.Insert(l.Args, flags[len(flags)-1].end, "--set-env="+variable)
	}
	return nil
}

// readAiderConfig merges the files in those folders, of which later ones win.
func readAiderConfig(l *Launch, folders []string) (config aiderConfig, err error) {
	for _, folder := range folders {
		path := cmp.Or(l.Args.last("--config", "-c"), filepath.Join(folder, ".aider.conf.yml"))
		data, err := l.ReadFile(path)
		if err != nil {
			return config, err
		}
		if err := yaml.Unmarshal(data, &config); err != nil {
			// Keep only the place: the rest may quote a key.
			return config, fmt.Errorf("%s: line %s: invalid YAML", path, cmp.Or(between(err.Error(), "line ", ":"), "1"))
		}
	}
	return config, nil
}

// aiderList reads an option that is one value or a list, from its variable or else the file.
func aiderList(variable string, file *yaml.Node) (list []string) {
	if variable != "" {
		if yaml.Unmarshal([]byte(variable), &list) != nil {
			return []string{variable}
		}
		return list
	}
	if file.Decode(&list) != nil && file.Value != "" {
		return []string{file.Value}
	}
	return list
}

func noteAiderModelURLs(l *Launch, folders []string) {
	for _, folder := range folders {
		path := cmp.Or(l.Args.last("--model-settings-file"), filepath.Join(folder, ".aider.model.settings.yml"))
		if data, _ := l.ReadFile(path); bytes.Contains(data, []byte("api_base")) {
			l.bypass(path + " gives a model its own api_base")
			return
		}
	}
}

// repositoryRoot gives the top of the Git work tree, or else the working folder.
func (l *Launch) repositoryRoot() string {
	for _, dir := range ancestors(l.Dir) {
		if l.Stat(filepath.Join(dir, ".git")) == nil {
			return dir
		}
	}
	return l.Dir
}
