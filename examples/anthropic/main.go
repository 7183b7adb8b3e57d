// Command anthropic is a small agent on the official Anthropic SDK that answers
// questions about the files in the current folder. A Session holds its history.
//
//	ANTHROPIC_API_KEY=… go run ./anthropic "What does this module do?"
package main

import (
	"context"
	"io/fs"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/files"
)

func main() {
	files.Main(func(ctx context.Context, store *unelide.Store, folder fs.FS, task string) (string, error) {
		session, err := store.Session(ctx, "anthropic-example", unelide.Anthropic, unelide.Options{Budget: 50_000})
		if err != nil {
			return "", err
		}
		return run(ctx, new(anthropic.NewClient()), session, folder, task)
	})
}

func run(ctx context.Context, client *anthropic.Client, session *unelide.Session, folder fs.FS, task string) (string, error) {
	request := anthropic.MessageNewParams{
		Model: "claude-opus-5-6", MaxTokens: 4096,
		System: []anthropic.TextBlockParam{{Text: files.Prompt}},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name: files.Tool, Description: anthropic.String(files.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](files.Schema),
		}}},
	}
	for _, tool := range session.Tools() {
		request.Tools = append(request.Tools, param.Override[anthropic.ToolUnionParam](tool))
	}

	next := anthropic.NewUserMessage(anthropic.NewTextBlock(task))
	for {
		if _, err := session.Append(ctx, next); err != nil {
			return "", err
		}
		view, err := session.View(ctx, request)
		if err != nil {
			return "", err
		}
		reply, err := client.Messages.New(ctx, request, option.WithRequestBody("application/json", view.Body))
		if err != nil {
			return "", err
		}
		if _, err := session.Append(ctx, reply); err != nil {
			return "", err
		}

		var answer strings.Builder
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			answer.WriteString(block.Text)
			if block.Type != "tool_use" {
				continue
			}
			var text string
			if session.Handles(block.Name) {
				text, err = session.Call(ctx, block.Name, block.Input)
			} else {
				text, err = files.Read(folder, block.Input)
			}
			if err != nil {
				text = err.Error()
			}
			results = append(results, anthropic.NewToolResultBlock(block.ID, text, err != nil))
		}
		if len(results) == 0 {
			return answer.String(), nil
		}
		next = anthropic.NewUserMessage(results...)
	}
}
