package clients

import "strings"

// vocabulary is what a client writes into a conversation. Most lists hold
// openings: the words that a text starts with.
type vocabulary struct {
	// tools gives the client's names for each tool, with spaces between them.
	// Case does not matter, and a tool's canonical name need not be listed.
	tools map[tool]string

	// Only tags that a client is known to write count: users write XML too.
	injectedTags   []string // blocks that hold none of the user's words
	injectedBlocks []string // openings of such blocks, where the tag is an everyday word
	wrapperTags    []string // blocks around the user's words
	commandTags    []string // blocks that render a command that the user ran

	// Messages in the user's role that the user did not write.
	summaries    []string // the client's own compaction
	notices      []string
	wholeNotices []string // so short that a user might open a request with them

	// injections says how long each kind of injected text holds. A fold carries any other.
	injections []injection

	// Results.
	envelopes     []envelope // known by how the result starts
	trailers      []envelope // known by its last line
	unflagged     []string   // tools whose results omit the error flag on success
	refusals      []string   // a user, a rule or a hook did not let the call run
	interruptions []string   // the call was stopped
	backgrounded  []string   // the work goes on after the result
	cuts          []string   // a line where the client cut the result
	spills        []string   // words before the path of a file with the whole result
}

// known holds the vocabulary of all clients at once, because an event does not
// say which client wrote it. Its tools are in toolsByName.
var known, toolsByName = func() (vocabulary, map[string]tool) {
	all, byName := common, map[string]tool{}
	addTools(byName, common)
	for _, c := range All {
		v := c.vocabulary
		addTools(byName, v)
		all.injectedTags = append(all.injectedTags, v.injectedTags...)
		all.injectedBlocks = append(all.injectedBlocks, v.injectedBlocks...)
		all.wrapperTags = append(all.wrapperTags, v.wrapperTags...)
		all.commandTags = append(all.commandTags, v.commandTags...)
		all.summaries = append(all.summaries, v.summaries...)
		all.notices = append(all.notices, v.notices...)
		all.wholeNotices = append(all.wholeNotices, v.wholeNotices...)
		all.injections = append(all.injections, v.injections...)
		all.envelopes = append(all.envelopes, v.envelopes...)
		all.trailers = append(all.trailers, v.trailers...)
		all.unflagged = append(all.unflagged, v.unflagged...)
		all.refusals = append(all.refusals, v.refusals...)
		all.interruptions = append(all.interruptions, v.interruptions...)
		all.backgrounded = append(all.backgrounded, v.backgrounded...)
		all.cuts = append(all.cuts, v.cuts...)
		all.spills = append(all.spills, v.spills...)
	}
	// Output may end in anything, so how a result starts is the better evidence.
	all.envelopes = append(all.envelopes, all.trailers...)
	return all, byName
}()

func addTools(byName map[string]tool, v vocabulary) {
	for t, names := range v.tools {
		for name := range setOf(strings.ToLower(t.name + " " + names)) {
			byName[name] = t
		}
	}
}

// toolMediaLead opens a user message with the media that a format keeps out of results.
const toolMediaLead = "Attached image(s) from tool result:"

// HandoffTag encloses the briefing that opens a session which takes over from another.
const HandoffTag = "unelide-handoff"

// common holds what several clients write, and what no client in the table owns.
var common = vocabulary{
	tools: map[tool]string{
		shellTool: `bash sh powershell execute_command run_command run_shell run_bash run_terminal_cmd
			run_terminal_command run_in_terminal bash_command`,
		readTool:   `read_file view_file open_file read_text_file`,
		grepTool:   `rg ripgrep grep_search search_files codebase_search search_dir search_file`,
		globTool:   `find find_file find_files file_search`,
		listTool:   `list list_dir list_directory list_files`,
		editTool:   `edit_file apply_patch patch str_replace str_replace_editor str_replace_based_edit_tool search_replace replace_in_file`,
		writeTool:  `write_file write_to_file create_file`,
		todoTool:   `todowrite todoread todo_write`,
		agentTool:  `task subagent`,
		fetchTool:  `webfetch web_fetch fetch_url`,
		searchTool: `websearch search_web`,
		askTool:    `ask_followup_question`,
	},
	injectedTags: strings.Fields(`system-reminder system_reminder system_notification system-notification
		hook_context session_context loaded_context environment_details ` + HandoffTag),
	injections:    commonInjections,
	wrapperTags:   []string{"user_query", "user_message"},
	notices:       []string{"Called the Read tool with the following input:"},
	wholeNotices:  []string{toolMediaLead},
	envelopes:     []envelope{{open: openBackground}},
	trailers:      []envelope{{open: trailer("Command exited with code ", "Command failed with exit code: "), onFailure: true}},
	refusals:      []string{"User rejected ", "The user rejected ", "Tool execution denied", "Blocked: "},
	interruptions: []string{"Interrupted by user", "[Tool execution was interrupted"},
	cuts:          []string{"Output too large", "<response clipped>", "(Omitted "},
	// Some lack their first letter, which clients write in either case.
	spills: []string{
		"ull output saved to: ", "utput has been saved to: ", "utput has been saved to ", "Full output: ",
		"For full output see: ", "Output is being written to: ", "B). Saved to: ", "result stored at: ", "output stored at: ",
	},
}
