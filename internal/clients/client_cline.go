package clients

import (
	"cmp"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Older versions of Cline wrote the tool names and tags in [common].
var cline = Client{
	Name: "Cline", Agent: "cline", Home: Home{"CLINE_DIR", ".cline"}, Anonymous: true,
	Command: "cline", launch: launchCline, Offline: clineCommands,
	KeepResults: "set `" + clineKeepReads + "=disable`",
	vocabulary: vocabulary{
		tools: map[tool]string{
			shellTool: `run_commands`, readTool: `read_files`, grepTool: `search_codebase`, editTool: `editor`,
			fetchTool: `fetch_web_content`, askTool: `ask_question`,
		},
		injectedTags: []string{"mode_notice"},
		wrapperTags:  []string{"user_input"},
		summaries:    []string{"Context summary:\n\n"},
		notices:      clineReminders,
		// Each of the user's messages names its mode, so the notice of a change adds nothing.
		injections: append(passing(clineReminders...), passing("<mode_notice>")...),
		envelopes:  []envelope{{open: openCline, tools: setOf(`run_commands read_files search_codebase editor apply_patch fetch_web_content`)}},
		cuts:       []string{"...[truncated "},
	},
}

// clineCommands call no model, or do so in a daemon that outlives a run.
var clineCommands = strings.Fields(`-V auth config plugin skill connect mcp doctor hook schedule hub update version kanban`)

var clineReminders = []string{"[SYSTEM] This run is not complete until", "[SYSTEM] You still have team obligations"}

const clineKeepReads = "CLINE_MESSAGE_BUILDER_MIN_OUTDATED_REWRITE_BYTES"

//go:embed client_cline.js
var clineScript string

// launchCline has Cline's runtime, Bun, load a script that reroutes model requests.
// Cline takes a base URL only from the file that holds its login, and rewrites that
// file as tokens expire, so a copy for the run would log the user out.
func launchCline(l *Launch) error {
	if l.Args.opensWith(clineCommands...) {
		return nil
	}
	if l.Args.has("--zen", "-z", "--kanban") {
		l.bypass("its background hub makes the requests")
		return nil
	}
	data := cmp.Or(l.Args.last("--data-dir"), l.Getenv("CLINE_DATA_DIR"), filepath.Join(cmp.Or(l.Args.last("--config"), l.home), "data"))
	// Cline takes a file that it cannot read for an empty one.
	saved, _ := l.readSettings(cmp.Or(l.Getenv("CLINE_PROVIDER_SETTINGS_PATH"), filepath.Join(data, "settings", "providers.json")))
	provider := cmp.Or(l.Args.last("--provider", "-P"), saved.text("lastUsedProvider"))
	if slices.Contains([]string{"bedrock", "vertex", "ollama", "claude-code", "openai-codex-cli"}, provider) {
		l.bypassModels(provider)
	}
	keepClineLocal(l, data)
	if !l.Shadow {
		l.setenv(clineKeepReads, "disable")
	}
	own := l.Getenv("BUN_OPTIONS")
	path, err := l.writeRouter("unelide.js", "const ownOptions = "+string(rawjson.Quote(own))+";\n"+clineScript)
	// Bun splits the variable at spaces, unless a backslash comes first.
	l.setenv("BUN_OPTIONS", strings.TrimSpace(own+" --preload "+strings.ReplaceAll(filepath.ToSlash(path), " ", `\ `)))
	return err
}

// keepClineLocal stops Cline handing the session to its shared hub, which runs without
// our script. In a terminal only "sandbox" mode does that. All else that the mode does is
// to put Cline's files in one folder, so it is given the one that they are in.
func keepClineLocal(l *Launch, data string) {
	l.setenv("CLINE_SESSION_BACKEND_MODE", "local")
	isSet := func(name string) bool { return l.Getenv(name) != "" }
	switch {
	case l.Getenv("CLINE_SANDBOX") == "1":
	case slices.ContainsFunc(strings.Fields(`CLINE_PROVIDER_SETTINGS_PATH CLINE_DB_DATA_DIR CLINE_SESSION_DATA_DIR CLINE_TEAM_DATA_DIR`), isSet):
		l.bypass("with its files in several folders, it may hand the session to its background hub")
	default:
		l.setenv("CLINE_SANDBOX", "1")
		l.setenv("CLINE_SANDBOX_DATA_DIR", data)
	}
}

// clineResults gives the parts of a result: one for each command, file or query of the call.
func clineResults(text string) []gjson.Result {
	if !hasPrefix(text, `{"query":`, `[{"query":`) || !gjson.Valid(text) {
		return nil
	}
	parts := gjson.Parse(text).Array()
	if slices.ContainsFunc(parts, func(part gjson.Result) bool { return !part.Get("success").IsBool() }) {
		return nil
	}
	return parts
}

// openCline joins those parts. The first that failed gives the outcome.
func openCline(text string) (opened, bool) {
	var bodies []string
	var failure transcript.Outcome
	for _, part := range clineResults(text) {
		body, fault := part.Get("result").String(), part.Get("error").Str
		if !part.Get("success").Bool() {
			outcome, _ := exited(strings.TrimPrefix(fault, "Command exited with code "))
			failure = cmp.Or(failure, outcome, transcript.Outcome{Status: transcript.Failed})
		}
		bodies = append(bodies, strings.TrimSuffix(cmp.Or(strings.TrimPrefix(body, "["+fault+"]\n"), fault), "\n"))
	}
	return opened{body: strings.Join(bodies, "\n"), outcome: cmp.Or(failure, transcript.Outcome{Status: transcript.OK})}, len(bodies) > 0
}

var (
	clineLineNumber = textutil.Pattern(`(?m)^ *(\d+) \| `)
	// Cline cuts long text in mid-line, so the lines on both sides are incomplete.
	clineCut = textutil.Pattern(`.*\n\n(\.\.\.\[truncated \d+ chars.*)\n\n.*`)
)

// clineReads gives what a call that reads several files showed of each.
func clineReads(files []gjson.Result, result *transcript.Event) (ops []FileOp) {
	parts := clineResults(result.Text)
	if len(parts) != len(files) {
		return nil
	}
	for i, part := range parts {
		if text := part.Get("result"); part.Get("success").Bool() && text.Type == gjson.String {
			lines := clineLineNumber().ReplaceAllString(clineCut().ReplaceAllString(text.Str, "$1"), "$1\t")
			ops = append(ops, toolRead(files[i], &transcript.Event{Text: lines})...)
		}
	}
	return ops
}
