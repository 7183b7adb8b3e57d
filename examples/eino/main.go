// Command eino is a small agent on eino that answers questions about the files in
// the current folder. All that it knows of Unelide is its HTTP client.
//
//	OPENAI_API_KEY=… go run ./eino "What does this module do?"
package main

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/files"
)

func main() {
	files.Main(func(ctx context.Context, store *unelide.Store, folder fs.FS, task string) (string, error) {
		transport := &unelide.Transport{Store: store, Options: unelide.Options{Budget: 50_000}}
		return run(ctx, transport, os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY"), folder, task)
	})
}

func run(ctx context.Context, transport *unelide.Transport, url, key string, folder fs.FS, task string) (string, error) {
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		Model: "gpt-5.5", BaseURL: url, APIKey: key, HTTPClient: &http.Client{Transport: transport},
	})
	if err != nil {
		return "", err
	}
	readFile := utils.NewTool(&schema.ToolInfo{
		Name: files.Tool, Desc: files.Description,
		ParamsOneOf: schema.NewParamsOneOfByParams(map[string]*schema.ParameterInfo{"path": {Type: schema.String, Required: true}}),
	}, func(_ context.Context, arguments json.RawMessage) (string, error) {
		text, err := files.Read(folder, arguments)
		if err != nil {
			text = "error: " + err.Error() // for the model to mend; returning it would end the run
		}
		return text, nil
	})
	agent, err := react.NewAgent(ctx, &react.AgentConfig{
		ToolCallingModel: model, ToolsConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{readFile}}, MaxStep: 500,
	})
	if err != nil {
		return "", err
	}
	answer, err := agent.Generate(ctx, []*schema.Message{schema.SystemMessage(files.Prompt), schema.UserMessage(task)})
	if err != nil {
		return "", err
	}
	return answer.Content, nil
}
