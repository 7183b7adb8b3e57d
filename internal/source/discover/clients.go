package discover

// client says where one agent keeps its sessions. A new one is a row of clients.
type client struct {
	name     string
	agent    string   // as a session names it
	variable string   // overrides home
	home     string   // in the user's home folder
	folders  []string // in home
	moved    string   // a variable that names one more folder of sessions
	patterns []string // match the end of a transcript's path; one file of a unit is enough
	subagent string   // matches a sub-agent's
	ignored  []string // large folders that need not be listed
}

var clients = []client{
	{
		name: "Claude Code", agent: "claude-code", variable: "CLAUDE_CONFIG_DIR", home: ".claude",
		folders: []string{"projects"}, patterns: []string{"*.jsonl"}, subagent: "agent-*", ignored: []string{"tool-results"},
	},
	{
		name: "Codex", agent: "codex", variable: "CODEX_HOME", home: ".codex",
		folders: []string{"sessions", "archived_sessions"}, patterns: []string{"rollout-*.jsonl"},
	},
	{
		name: "Pi", agent: "pi", variable: "PI_CODING_AGENT_DIR", home: ".pi/agent",
		folders: []string{"sessions"}, moved: "PI_CODING_AGENT_SESSION_DIR", patterns: []string{"*.jsonl"},
	},
	{
		name: "opencode", agent: "opencode", variable: "XDG_DATA_HOME", home: ".local/share",
		folders: []string{"opencode"}, patterns: []string{"opencode/opencode*.db", "storage/session/*/*.json"},
		ignored: []string{"bin", "log", "message", "part", "snapshot", "tool-output", "worktree"},
	},
	{
		name: "Gemini CLI", agent: "gemini-cli", variable: "GEMINI_CLI_HOME",
		folders: []string{".gemini/tmp"}, subagent: "chats/*/*",
		patterns: []string{"chats/*.json", "chats/*.jsonl", "chats/*/*.json", "chats/*/*.jsonl"},
	},
	{
		name: "Qwen Code", agent: "qwen-code", variable: "QWEN_HOME", home: ".qwen",
		folders: []string{"projects"}, patterns: []string{"chats/*.jsonl"},
	},
	{
		name: "Kimi CLI", agent: "kimi", variable: "KIMI_SHARE_DIR", home: ".kimi",
		folders: []string{"sessions"}, patterns: []string{"wire.jsonl", "context.jsonl"}, subagent: "subagents/*/*",
	},
	{
		name: "Kimi Code", agent: "kimi", variable: "KIMI_CODE_HOME", home: ".kimi-code",
		folders: []string{"sessions"}, patterns: []string{"wire.jsonl"}, subagent: "agent-*/*",
	},
	{
		name: "DSH", agent: "dsh", variable: "DSH_HOME", home: ".dsh",
		folders: []string{"sessions"}, patterns: []string{"session.jsonl", "session.jsonl.zstd"},
	},
	{
		name: "Copilot CLI", agent: "copilot-cli", variable: "COPILOT_HOME", home: ".copilot",
		folders: []string{"session-state"}, patterns: []string{"events.jsonl", "session-state/*.jsonl"},
	},
	{
		name: "OpenHands", agent: "openhands", home: ".openhands",
		folders: []string{"conversations", "sessions"}, patterns: []string{"events/event-00000-*.json", "events/0.json", "base_state.json"},
	},
}
