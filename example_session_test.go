package unelide_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/unelide/unelide"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// scratchSession opens a session in a store that lasts until done is called.
func scratchSession(options unelide.Options) (session *unelide.Session, done func()) {
	folder, err := os.MkdirTemp("", "example")
	check(err)
	store, err := unelide.Open(context.Background(), filepath.Join(folder, "agent.db"))
	check(err)
	session, err = store.Session(context.Background(), "ticket-7", unelide.Chat, options)
	check(err)
	return session, func() { check(errors.Join(store.Close(), os.RemoveAll(folder))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A long chat fits a small budget, and what was folded can still be read.
func ExampleSession() {
	ctx := context.Background()
	session, done := scratchSession(unelide.Options{Budget: 4000})
	defer done()

	for turn := range 50 {
		_, err := session.Append(ctx, []message{
			{"user", fmt.Sprintf("What is in crate%d?", turn)},
			{"assistant", strings.Repeat("Nothing but straw. ", 50)},
		})
		check(err)
	}
	view, err := session.View(ctx, `{"model":"gpt-5.5"}`)
	check(err)
	fmt.Println("fits:", view.Tokens <= 4000, "window:", view.Window) // send view.Body to the provider

	hits, err := session.Search(ctx, "crate17", 1)
	check(err)
	event, err := session.Read(ctx, hits[0].Ref)
	check(err)
	fmt.Println(event.Text)
	// Output:
	// fits: true window: 2
	// What is in crate17?
}

func ExampleWithResult() {
	ctx := context.Background()
	session, done := scratchSession(unelide.Options{})
	defer done()

	_, err := session.Append(ctx, `{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"deploy","arguments":"{}"}}]}`)
	check(err)
	refs, err := session.Append(ctx, `{"role":"tool","tool_call_id":"c1","content":"3 of 4 hosts updated"}`,
		unelide.WithResult("c1", unelide.Failed, "runs/481/log"))
	check(err)
	event, err := session.Read(ctx, refs[0])
	check(err)
	fmt.Println(event.Outcome)
	// Output: failed
}

func ExampleSession_Tools() {
	session, done := scratchSession(unelide.Options{Mode: unelide.ModeNotes})
	defer done()
	for _, tool := range session.Tools() {
		fmt.Println(tool.Name)
	}
	// Output:
	// history_search
	// history_read
	// notes_write
	// notes_read
	// new_context
}

func ExampleSession_Evidence() {
	ctx := context.Background()
	session, done := scratchSession(unelide.Options{Evidence: &unelide.Scope{Agent: "builder", Repo: "shop"}})
	defer done()

	_, err := session.Append(ctx, message{"user", "Take over the release."})
	check(err)
	packet, _, err := session.Evidence(ctx, "release fails", "handoff", "make release")
	check(err)
	var answer struct {
		Found   bool
		Command struct{ Status string }
	}
	check(json.Unmarshal(packet, &answer))
	fmt.Println(answer.Found, answer.Command.Status) // the store has no earlier session
	// Output: false new
}

func ExampleBudgetError() {
	ctx := context.Background()
	session, done := scratchSession(unelide.Options{Budget: 1000})
	defer done()

	_, err := session.Append(ctx, message{"user", strings.Repeat("Mind the rules. ", 1000)}, unelide.WithPin())
	check(err)
	_, err = session.View(ctx, nil)
	if over, ok := errors.AsType[*unelide.BudgetError](err); ok {
		fmt.Println(over.Budget, over.Need > over.Budget)
	}
	// Output: 1000 true
}
