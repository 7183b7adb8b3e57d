package main

import (
	"testing"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/examples/internal/script"
)

func TestAgentRecallsWhatWasFolded(t *testing.T) {
	script.Run(t, func(s script.Stage) (string, error) {
		return run(t.Context(), &unelide.Transport{Store: s.Store, Options: s.Options}, s.URL+"/v1", script.Key, s.Folder, s.Task)
	})
}
