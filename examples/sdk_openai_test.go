package examples

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

func openAIClient(j *job) *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(j.url+"/v1"), option.WithAPIKey(apiKey), option.WithHTTPClient(j.client), option.WithMaxRetries(0)))
}

func chatAgent(t *testing.T, j *job) string {
	client := openAIClient(j)
	params := openai.ChatCompletionNewParams{
		Model:    "gpt-5.5",
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: toolName})},
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Be thorough."), openai.UserMessage(task)},
	}
	for {
		completion, err := askChat(t.Context(), client, params, j.streamed)
		if err != nil {
			t.Fatal(err)
		}
		choice := completion.Choices[0]
		if choice.FinishReason != "tool_calls" {
			return choice.Message.Content
		}
		params.Messages = append(params.Messages, choice.Message.ToParam())
		for _, call := range choice.Message.ToolCalls {
			params.Messages = append(params.Messages, openai.ToolMessage(j.callTool(t, call.Function.Name, call.Function.Arguments), call.ID))
		}
	}
}

func askChat(ctx context.Context, client *openai.Client, params openai.ChatCompletionNewParams, streamed bool) (*openai.ChatCompletion, error) {
	if !streamed {
		return client.Chat.Completions.New(ctx, params)
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := client.Chat.Completions.NewStreaming(ctx, params)
	defer stream.Close()
	var all openai.ChatCompletionAccumulator
	for stream.Next() {
		if !all.AddChunk(stream.Current()) {
			return nil, fmt.Errorf("the accumulator refused %s", stream.Current().RawJSON())
		}
	}
	return &all.ChatCompletion, stream.Err()
}

func responsesAgent(t *testing.T, j *job) string {
	client := openAIClient(j)
	input := responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(task, responses.EasyInputMessageRoleUser)}
	params := responses.ResponseNewParams{
		Model: "gpt-5.5", Store: openai.Bool(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Tools:   []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: toolName}}},
	}
	for {
		params.Input.OfInputItemList = input
		response, err := askResponses(t.Context(), client, params, j.streamed)
		if err != nil {
			t.Fatal(err)
		}
		var results responses.ResponseInputParam
		for _, item := range response.Output {
			input = append(input, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
			if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
				result := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(call.CallID)}
				result.Output.OfString = openai.String(j.callTool(t, call.Name, call.Arguments))
				results = append(results, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &result})
			}
		}
		if results == nil {
			return response.OutputText()
		}
		input = append(input, results...)
	}
}

// askResponses gathers a stream itself: the SDK's accumulator is for WebSocket events.
func askResponses(ctx context.Context, client *openai.Client, params responses.ResponseNewParams, streamed bool) (*responses.Response, error) {
	if !streamed {
		return client.Responses.New(ctx, params)
	}
	stream := client.Responses.NewStreaming(ctx, params)
	defer stream.Close()
	var response *responses.Response
	var text string
	items := 0
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			text += event.Delta
		case responses.ResponseOutputItemDoneEvent:
			items++
		case responses.ResponseCompletedEvent:
			response = &event.Response
		}
	}
	if response == nil {
		return nil, errors.Join(errors.New("the stream did not complete"), stream.Err())
	}
	if text != response.OutputText() || items != len(response.Output) {
		return nil, fmt.Errorf("streamed %q in %d items, but completed with %q in %d", text, items, response.OutputText(), len(response.Output))
	}
	return response, stream.Err()
}
