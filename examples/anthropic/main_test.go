package main

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/script"
)

func TestAgentRecallsWhatWasFolded(t *testing.T) {
	script.Run(t, func(s script.Stage) (string, error) {
		session, err := s.Store.Session(t.Context(), "test", unelide.Anthropic, s.Options)
		if err != nil {
			return "", err
		}
		client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(s.URL), option.WithAPIKey(script.Key))
		return run(t.Context(), &client, session, s.Folder, s.Task)
	})
}
