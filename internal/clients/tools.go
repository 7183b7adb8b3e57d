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

// tool is a job that clients give different names to.
type tool struct {
	name  string
	class Class
}

var (
	shellTool  = tool{"shell", Shell}
	readTool   = tool{"read", Read}
	grepTool   = tool{"grep", Search}
	globTool   = tool{"glob", Search}
	listTool   = tool{"ls", Search}
	editTool   = tool{"edit", Edit}
	writeTool  = tool{"write", Edit}
	todoTool   = tool{"todo", Plan}
	planTool   = tool{"plan", Plan}
	agentTool  = tool{"agent", Agent}
	fetchTool  = tool{"fetch", Web}
	searchTool = tool{"web_search", Web}
	askTool    = tool{"ask_user", Other}
)

var recallTools = []string{"history_search", "history_read", "history_evidence", "notes_read"}

func lookUp(name string) tool {
	name = strings.ToLower(name)
	if t, ok := toolsByName[strings.TrimPrefix(name, "functions.")]; ok {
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
