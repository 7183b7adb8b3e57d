package clients

import "strings"

// Class is the kind of work that a tool does.
type Class int

// The classes.
const (
	Other Class = iota
	Shell
	Read
	Search
	Edit
	Plan
	Agent
	Web
	Recall // our own tools for reading history
)

type tool struct {
	name  string
	class Class
}

// tools is keyed by lower-case alias.
var tools = func() map[string]tool {
	byAlias := map[string]tool{}
	for t, aliases := range map[tool]string{
		{"shell", Shell}: `bash sh powershell exec exec_command write_stdin wait shell_command local_shell
			container.exec unified_exec run_shell_command execute_bash execute_command run_command run_shell
			run_bash run_terminal_cmd run_terminal_command run_in_terminal terminal bash_command bashoutput
			taskoutput read_bash write_bash read_powershell write_powershell`,
		{"read", Read}:   `read_file readfile view view_file open_file read_many_files notebookread view_image readmediafile read_text_file`,
		{"grep", Search}: `rg ripgrep grep_search grep_files search_file_content search_files codebase_search search_dir search_file`,
		{"glob", Search}: `find find_file find_files file_search`,
		{"ls", Search}:   `list list_dir list_directory list_files`,
		{"edit", Edit}: `multiedit notebookedit edit_file apply_patch patch replace str_replace strreplacefile
			str_replace_editor str_replace_based_edit_tool file_editor search_replace replace_in_file`,
		{"write", Edit}:     `write_file writefile write_to_file create create_file`,
		{"todo", Plan}:      `todowrite todo_write write_todos update_plan settodolist todolist update_todo task_tracker todoread taskcreate taskupdate tasklist taskget`,
		{"plan", Plan}:      `exitplanmode exit_plan_mode enterplanmode`,
		{"agent", Agent}:    `task subagent spawn_agent wait_agent close_agent send_input sendmessage read_agent delegate`,
		{"fetch", Web}:      `webfetch web_fetch fetchurl fetch_url`,
		{"web_search", Web}: `websearch searchweb search_web google_web_search`,
		{"ask_user", Other}: `askuserquestion ask_user_question request_user_input question ask_followup_question`,
	} {
		for alias := range setOf(t.name + " " + aliases) {
			byAlias[alias] = t
		}
	}
	return byAlias
}()

var recallTools = []string{"history_search", "history_read", "history_evidence", "notes_read"}

func lookUp(name string) tool {
	name = strings.ToLower(name)
	if t, ok := tools[strings.TrimPrefix(name, "functions.")]; ok {
		return t
	}
	for _, recall := range recallTools {
		if Is(name, recall) {
			return tool{recall, Recall}
		}
	}
	return tool{name, Other}
}

// Canonical gives the name that a tool shares with its aliases in other
// clients, such as "shell" for Bash. An unknown name is only lower-cased.
func Canonical(tool string) string { return lookUp(tool).name }

// ClassOf gives a tool's class, or Other if it is unknown.
func ClassOf(tool string) Class { return lookUp(tool).class }

// Is reports whether tool is the one of ours with that name, under any MCP client's prefix.
func Is(tool, name string) bool {
	prefix, ok := strings.CutSuffix(tool, name)
	return ok && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_.:/-"))
}
