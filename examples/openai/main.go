// Command openai is a small agent on the official OpenAI SDK that answers
// questions about the files in the current folder. A Session holds its history.
//
//	OPENAI_API_KEY=… go run ./openai "What does this module do?"
package main

import (
	"context"
	"io/fs"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/files"
)

func main() {
	files.Main(func(ctx context.Context, store *unelide.Store, folder fs.FS, task string) (string, error) {
		session, err := store.Session(ctx, "openai-example", unelide.Chat, unelide.Options{Budget: 50_000})
		if err != nil {
			return "", err
		}
		return run(ctx, new(openai.NewClient()), session, folder, task)
	})
}

func run(ctx context.Context, client *openai.Client, session *unelide.Session, folder fs.FS, task string) (string, error) {
	readFile := param.Override[openai.FunctionDefinitionParam](unelide.Tool{Name: files.Tool, Description: files.Description, Schema: files.Schema})
	request := openai.ChatCompletionNewParams{
		Model:    "gpt-5.5",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(files.Prompt)},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(readFile)},
	}
	for _, tool := range session.Tools() {
		request.Tools = append(request.Tools, param.Override[openai.ChatCompletionToolUnionParam](tool))
	}

	if _, err := session.Append(ctx, openai.UserMessage(task)); err != nil {
		return "", err
	}
	for {
		view, err := session.View(ctx, request)
		if err != nil {
			return "", err
		}
		reply, err := client.Chat.Completions.New(ctx, request, option.WithRequestBody("application/json", view.Body))
		if err != nil {
			return "", err
		}
		if _, err := session.Append(ctx, reply); err != nil {
			return "", err
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}

		for _, call := range message.ToolCalls {
			var text string
			if name, arguments := call.Function.Name, []byte(call.Function.Arguments); session.Handles(name) {
				text, err = session.Call(ctx, name, arguments)
			} else {
				text, err = files.Read(folder, arguments)
			}
			// This format has no error flag, so state the outcome.
			outcome := unelide.OK
			if err != nil {
				text, outcome = err.Error(), unelide.Failed
			}
			if _, err := session.Append(ctx, openai.ToolMessage(text, call.ID), unelide.WithResult(call.ID, outcome, "")); err != nil {
				return "", err
			}
		}
	}
}
