package examples

import (
	"context"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func anthropicAgent(t *testing.T, j *job) string {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(j.url), option.WithAPIKey(apiKey), option.WithHTTPClient(j.client), option.WithMaxRetries(0))
	params := anthropic.MessageNewParams{
		Model: "claude-opus-5-6", MaxTokens: 1024,
		Tools:    []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: toolName, InputSchema: anthropic.ToolInputSchemaParam{Properties: struct{}{}}}}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(task))},
	}
	for {
		message, err := askAnthropic(t.Context(), &client, params, j.streamed)
		if err != nil {
			t.Fatal(err)
		}
		var text string
		var results []anthropic.ContentBlockParamUnion
		for _, block := range message.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				text += block.Text
			case anthropic.ToolUseBlock:
				results = append(results, anthropic.NewToolResultBlock(block.ID, j.callTool(t, block.Name, string(block.Input)), false))
			}
		}
		if message.StopReason != anthropic.StopReasonToolUse {
			return text
		}
		params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	}
}

func askAnthropic(ctx context.Context, client *anthropic.Client, params anthropic.MessageNewParams, streamed bool) (*anthropic.Message, error) {
	if !streamed {
		return client.Messages.New(ctx, params)
	}
	stream := client.Messages.NewStreaming(ctx, params)
	defer stream.Close()
	var message anthropic.Message
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return nil, err
		}
	}
	return &message, stream.Err()
}
