package index

import (
	"slices"
	"strings"
	"testing"
)

func TestLiteralsKeepTheirEdgesAndLoseTheirJunk(t *testing.T) {
	for text, want := range map[string]string{
		"see /etc/app/config.yml.":                   "/etc/app/config.yml",
		"in .github/workflows/ci.yml, ~/.config/app": ".github/workflows/ci.yml ~/.config/app",
		"src/main.go-42-\treturn":                    "src/main.go",
		"-oldFunction(ordinary, paragraphs)":         "oldFunction",
		"at http://localhost:3000/api/v1.":           "http://localhost:3000/api/v1",
		"npm i @scope/package --no-verify":           "@scope/package --no-verify",
		`\u003csummary\u003e a\u0026repo_name`:       "repo_name",
		"\x1b[0m7a0f1134-160e</task-id>":             "7a0f1134-160e",
		"read r-k3x9q2mf or 4f2a9c1d":                "4f2a9c1d",
	} {
		if got := strings.Join(slices.Collect(literals(text)), " "); got != want {
			t.Errorf("literals(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestDiagnosticIsTheLineThatSaysWhy(t *testing.T) {
	for output, want := range map[string]string{
		"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'id'\ndone":        "KeyError: 'id'",
		"   Compiling a\n\x1b[31merror[E0432]\x1b[0m: unresolved import\nerror: could not compile": "error[E0432]: unresolved import",
		"# app\n./main.go:9:2: undefined: run\nmake: *** [all] Error 1":                            "./main.go:9:2: undefined: run",
		"checking\nsh: tsc: not found\nsee the log":                                                "sh: tsc: not found",
		"one\ntwo\n":                     "two",
		"bench\tpending\nlint\tpass\t6m": "",
	} {
		if got := Diagnostic(output); got != want {
			t.Errorf("Diagnostic(%q) = %q, want %q", output, got, want)
		}
	}
}

func FuzzLiterals(f *testing.F) {
	f.Add("a://b:1/c.go-1- ~/x/y/z/w @a/bcdefgh ....----")
	f.Fuzz(func(t *testing.T, text string) {
		for name := range literals(text) {
			if !strings.Contains(text, name) {
				t.Errorf("%q is not in %q", name, text)
			}
		}
	})
}
