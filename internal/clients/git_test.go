package clients

import (
	"reflect"
	"testing"
)

func TestGitStepsSayWhatACommitTakes(t *testing.T) {
	commit := GitStep{Verb: "commit"}
	for command, want := range map[string][]GitStep{
		`git add ./a.go lexer/ && git commit -m "b.go"`: {{Verb: "add", Paths: []string{"a.go", "lexer"}}, commit},
		`git add -A; git commit --message all`:          {{Verb: "add", Paths: []string{"."}, All: true}, commit},
		`git reset --hard HEAD~1`:                       {{Verb: "reset", Paths: []string{"HEAD~1"}, Target: "HEAD~1"}},
		`git commit -am fix`:                            {{Verb: "commit", Tracked: true}},
		`git commit -mparse a.go`:                       {{Verb: "commit", Paths: []string{"a.go"}}},
		`git add *.go`:                                  {{Verb: "add", Unclear: true}},
		`git -C ../other add .`:                         {{Verb: "add", Unclear: true}},
		`git status && echo git commit`:                 nil,
		`git commit --dry-run`:                          nil,
	} {
		if got := GitSteps(command); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
}
