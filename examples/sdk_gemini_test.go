package examples

import (
	"context"
	"encoding/json"
	"testing"

	"google.golang.org/genai"
)

func geminiAgent(t *testing.T, j *job) string {
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: apiKey, HTTPClient: j.client, HTTPOptions: genai.HTTPOptions{BaseURL: j.url},
	})
	if err != nil {
		t.Fatal(err)
	}
	history := genai.Text(task)
	for {
		parts, err := askGemini(t.Context(), client, history, j.streamed)
		if err != nil {
			t.Fatal(err)
		}
		var text string
		var results []*genai.Part
		for _, part := range parts {
			text += part.Text
			if call := part.FunctionCall; call != nil {
				arguments, err := json.Marshal(call.Args)
				if err != nil {
					t.Fatal(err)
				}
				results = append(results, genai.NewPartFromFunctionResponse(call.Name, map[string]any{"output": j.callTool(t, call.Name, string(arguments))}))
			}
		}
		if results == nil {
			return text
		}
		history = append(history, genai.NewContentFromParts(parts, genai.RoleModel), genai.NewContentFromParts(results, genai.RoleUser))
	}
}

func askGemini(ctx context.Context, client *genai.Client, history []*genai.Content, streamed bool) (parts []*genai.Part, err error) {
	const model = "gemini-3-pro"
	config := &genai.GenerateContentConfig{Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: toolName}}}}}
	if !streamed {
		reply, err := client.Models.GenerateContent(ctx, model, history, config)
		if err != nil {
			return nil, err
		}
		return reply.Candidates[0].Content.Parts, nil
	}
	for chunk, err := range client.Models.GenerateContentStream(ctx, model, history, config) {
		if err != nil {
			return nil, err
		}
		parts = append(parts, chunk.Candidates[0].Content.Parts...)
	}
	return parts, nil
}
