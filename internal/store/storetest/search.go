package storetest

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func searchFindsPartsOfNames(f fixture) {
	cases := map[string][]string{
		"called parseConfigFile.ts twice":     {"parseConfigFile", "ConfigFile", "parseconfigfile", "config", "ConfigFile.ts", "parse_config_file"},
		"opened /repo/src/auth/login.ts:12":   {"src/auth/login.ts", "login.ts", "auth"},
		"\x1b[31mECONNREFUSED\x1b[0m":         {"ECONNREFUSED", "econnrefused"},
		"set MAX_RETRY_COUNT":                 {"retry", "maxRetryCount", "max_retry_count"},
		"请检查数据库连接和initPool函数":                 {"数据", "库", "数据库连接", "initPool", "pool"},
		"commit 9fceb02d0ae598e95dc970b74767": {"9fceb02", "commit 9fceb02", `"9fceb02"`},
		"GitHub Actions broke ÉCOLE":          {`"github actions"`, "“actions broke”", "école", "broke github"},
		`{"cmd":"ls\nmake \u65e5\u672c"}`:     {"make", "日本"},
	}
	for text := range cases {
		f.say(text, text)
	}
	for text, queries := range cases {
		for _, query := range queries {
			f.equal("partial", f.finds(everything, store.Query{Text: query}, text).Partial, false)
		}
	}
	for _, query := range []string{`"actions github"`, `"github action"`, `"github absent" broke`, "src/login.ts", "据数"} {
		f.finds(everything, store.Query{Text: query})
	}
	f.equal("partial", f.finds(everything, store.Query{Text: "retry absent"}, "set MAX_RETRY_COUNT").Partial, true)
}

func anyTextIsAQuery(f fixture) {
	const text = "this AND that NEAR here"
	f.say("s", text)
	for _, query := range []string{"AND", "NEAR(", `"this`, "-this", "this*", "^this", "(that", "that:", "{that}", "this\x00", "\xffhere", `""here""`} {
		f.finds(everything, store.Query{Text: query}, text)
	}
	for _, query := range []string{"", " ", `"`, `""`, "*", "-", "?!", "·", "OR", "NOT", "'; --", strings.Repeat("x.y z", 20000)} {
		f.finds(everything, store.Query{Text: query})
	}
}

func searchFilters(f fixture) {
	f.append("", "s", Chain("s",
		transcript.Event{Kind: transcript.Message, Text: "build wanted"},
		transcript.Event{Kind: transcript.Call, Tool: "Bash", Text: "build called"},
		transcript.Event{Kind: transcript.Result, Tool: "Bash", Text: "build failed", Outcome: transcript.Exited(1)},
		transcript.Event{Kind: transcript.Result, Tool: "Custom", Text: "build untold"}))
	for query, want := range map[*store.Query][]string{
		{Role: transcript.User}:      {"build wanted"},
		{Role: transcript.Tool}:      {"build untold", "build failed"},
		{Tool: "exec_command"}:       {"build failed", "build called"},
		{Tool: "CUSTOM"}:             {"build untold"},
		{Status: transcript.Failed}:  {"build failed"},
		{Status: transcript.Unknown}: {"build untold"},
		{Role: "misspelt"}:           nil,
		{Tool: "misspelt"}:           nil,
		{Offset: 1, Limit: 2}:        {"build failed", "build wanted"},
		{Offset: 9}:                  nil,
	} {
		query.Text = "build"
		f.finds(everything, *query, want...)
		f.finds(store.Scope{Sessions: []string{"s"}}, *query, want...)
	}
}

func searchSkipsWhatIsPrivate(f fixture) {
	secret := strings.Repeat("q7w3e9r1", 11)
	text := "needle sk-" + "ant-api03-" + secret
	f.append("", "s", Chain("s",
		transcript.Event{Kind: transcript.Message, Text: text},
		transcript.Event{Kind: transcript.Other, Text: "needle in bookkeeping"},
		transcript.Event{Kind: transcript.Call, Tool: "history_search", Text: `{"query":"needle"}`},
		transcript.Event{Kind: transcript.Result, Tool: "mcp__unelide__history_read", Text: text}))
	if m := f.finds(everything, store.Query{Text: "needle"}, text); len(m.Found) > 0 {
		f.equal("kind", m.Found[0].Kind, transcript.Message)
	}
	f.finds(everything, store.Query{Text: secret})
}

func verbatimRanksFirst(f fixture) {
	want := strings.Repeat("filler words ", 2000) + "user_id"
	f.say("s", want, "user id, user id", "the user-id", "userId", "old_user_id")
	f.finds(everything, store.Query{Text: "user_id", Limit: 1}, want)
}

func repeatsAreOneMatch(f fixture) {
	for i, session := range []string{"latest", "earlier"} {
		entries := Chain(session, Messages("same output")...)
		entries[0].Time = noon.AddDate(0, 0, -i)
		f.append("", session, entries)
	}
	for want, scope := range map[string]store.Scope{"latest": everything, "earlier": {Sessions: []string{"earlier"}}} {
		if m := f.finds(scope, store.Query{Text: "output"}, "same output"); len(m.Found) > 0 {
			f.equal("session and total", []any{m.Found[0].Session, m.Total}, []any{want, 1})
		}
	}
}

func commonWordsHideNothing(f fixture) {
	f.say("old", "common first", "unusual")
	texts := make([]string, 2500)
	for i := range texts {
		texts[i] = fmt.Sprint("common ", i, " sundry")
	}
	f.say("large", texts...)
	f.say("old", "common last")

	common := store.Query{Text: "common"}
	f.finds(store.Scope{Sessions: []string{"old"}}, common, "common last", "common first")
	_, m := f.search(store.Scope{Sessions: []string{"large"}}, common)
	f.equal("total in one session", []any{m.Total, m.AtLeast}, []any{len(texts), false})
	_, m = f.search(everything, common)
	f.equal("counting stopped", m.AtLeast, m.Total < len(texts)+2)
	f.finds(everything, store.Query{Text: "sundry unusual", Limit: 1}, "unusual")
}
