package clients

var dsh = Client{
	Name: "DSH", Agent: "dsh", Home: Home{"DSH_HOME", ".dsh"},
	titles:     []TitleRecord{{where: "type", is: "session/title", path: "data.title"}},
	History:    History{Folders: []string{"sessions"}, Patterns: []string{"session.jsonl", "session.jsonl.zstd"}},
	vocabulary: vocabulary{trailers: []envelope{{open: trailer("[exit code: "), tools: setOf(`execute_bash terminal bash`)}}},
}
