package main

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/script"
)

func TestAgentRecallsWhatWasFolded(t *testing.T) {
	script.Run(t, func(s script.Stage) (string, error) {
		session, err := s.Store.Session(t.Context(), "test", unelide.Chat, s.Options)
		if err != nil {
			return "", err
		}
		client := openai.NewClient(option.WithBaseURL(s.URL+"/v1"), option.WithAPIKey(script.Key))
		return run(t.Context(), &client, session, s.Folder, s.Task)
	})
}
