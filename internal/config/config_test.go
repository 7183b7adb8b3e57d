package config

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
)

// load gives the settings for the default file's text, and for words that are
// flags or NAME=value variables.
func load(t *testing.T, file string, words ...string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	folder, _ := os.Getwd()
	t.Setenv("XDG_CONFIG_HOME", folder)
	t.Setenv(Variable(fileFlag), "")
	for _, s := range settings {
		t.Setenv(Variable(s.name), "")
	}
	if file != "" {
		if err := os.Mkdir("unelide", 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile("unelide/config.toml", []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, word := range words {
		if name, value, _ := strings.Cut(word, "="); strings.HasPrefix(name, "UNELIDE_") {
			t.Setenv(name, value)
		}
	}
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(f, Common|View|Proxy|Server)
	if err := f.Parse(words); err != nil {
		t.Fatal(err)
	}
	return Load(f)
}

func TestDefaults(t *testing.T) {
	got, err := load(t, "")
	got.sources = nil
	want := Config{
		Plan: plan.Defaults(plan.DefaultBudget), Listen: "127.0.0.1:7878",
		RecallTools: true, MaxBodyBytes: 64 << 20, CacheBytes: 256_000_000, StallTimeout: 10 * time.Minute, SummaryTimeout: time.Minute, Evidence: "off",
		EvidenceProvider: "unelide", RecallScope: "session",
		MaxRequests: 1024, MaxOwnerRequests: 256, LogLevel: slog.LevelWarn,
		HeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, DrainTimeout: 25 * time.Second,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	c, err := load(t, "\ufeff# mine\r\n\r\nbudget = 1\r\nkeep_first = 1\r\nmax_messages = 1_000 # many\r\nstore = 'a.db'\r\n"+
		"spill = [\r\n  500, # all\r\n  \"read=off\",\r\n]\r\nrecall_tools = false\r\nmax-body = \"2 MB\"",
		"UNELIDE_BUDGET=2", "UNELIDE_KEEP_FIRST=2", "UNELIDE_SPILL=bash=7, grep=8", "--budget=3", "--spill=bash=9", "--shadow")
	if err != nil {
		t.Fatal(err)
	}
	want := plan.Settings{Budget: 3, Mode: plan.Index, KeepFirst: 2, MaxMessages: 1000, Spill: plan.Spill{
		Chars: 500, Tools: map[string]int{clients.Canonical("read"): plan.Off, clients.Canonical("bash"): 9, clients.Canonical("grep"): 8},
	}}
	if !reflect.DeepEqual(c.Plan, want) {
		t.Errorf("got %+v, want %+v", c.Plan, want)
	}
	folder := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "unelide")
	if !c.Shadow || c.RecallTools || c.MaxBodyBytes != 2e6 || c.Store != filepath.Join(folder, "a.db") {
		t.Errorf("got %+v, want shadow, no tools, 2 MB and a store beside the file", c)
	}
	for name, want := range map[string]Source{
		"budget": {Flag, "--budget"}, "keep-first": {Environment, "UNELIDE_KEEP_FIRST"}, "mode": {Default, "default"},
		"max-messages": {File, filepath.Join(folder, "config.toml") + ": line 5: max_messages"},
	} {
		if got := c.Source(name); got != want {
			t.Errorf("%s came from %v, want %v", name, got, want)
		}
	}
}

func TestErrorsSayWhere(t *testing.T) {
	for _, c := range []struct{ file, word, want string }{
		{"\nbugdet = 1", "", `config.toml: line 2: unknown key "bugdet"`},
		{"[proxy]\nbudget = 1", "", `line 1: unknown key "proxy"`},
		{"[spill]", "", "line 1: spill: want spill = VALUE"},
		{"budget.x = 1", "", "line 1: budget: want budget = VALUE"},
		{"budget = 1\nbudget = 2", "", "line 2: budget: it is set twice"},
		{"budget = 1.5", "--budget=2", "line 1: budget: want a whole number"},
		{"budget = [1]", "", "line 1: budget: want a string"},
		{"store = true", "", "line 1: store: want a path"},
		{"budget = 1\nmode = index\n\n", "", "line 2: not valid TOML"},
		{"budget = 1\nmode = \"ind", "", "line 2: not valid TOML"},
		{"budget = 1\nmode =", "", "line 2: not valid TOML"},
		{"\xff\xfeb\x00=\x001\x00", "", `line 1: unknown key "b"`},
		{strings.Repeat("\n", maxFileBytes+1), "", "over 1 MiB"},
		{"spill = " + strings.Repeat("[", maxFileBytes/2), "", "line 1: not valid TOML"},
		{"", "UNELIDE_CONFIG=gone.toml", "gone.toml"},
		{"", "--config=", "--config: it is empty"},
		{"", "UNELIDE_SHADOW=maybe", "UNELIDE_SHADOW: want true or false"},
		{"", "--max-body=99999999999GiB", "--max-body: want a positive size"},
		{"", "--stall-timeout=5", "--stall-timeout: want a positive duration"},
		{"", "--listen=7878", "--listen: want HOST:PORT"},
		{"", "--upstream=provider.invalid", "--upstream: want a URL"},
		{"", "--upstream=https://me:" + "private@provider.invalid", "cannot hold a user"},
	} {
		if _, err := load(t, c.file, c.word); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%.40q with %s: got %v, want %q", c.file, c.word, err, c.want)
		}
	}
}

func TestACommandsOwnFlagIsNoSetting(t *testing.T) {
	if _, err := load(t, ""); err != nil {
		t.Fatal(err)
	}
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.String("upstream", "", "")
	if err := f.Parse([]string{"--upstream=https://quiz.invalid"}); err != nil {
		t.Fatal(err)
	}
	if c, err := Load(f); err != nil || c.Upstream != nil {
		t.Errorf("got %v, %v, want no upstream", c.Upstream, err)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range settings {
		if row := fmt.Sprintf("\n| `--%s", s.name); !strings.Contains(string(page), row) {
			t.Errorf("docs/settings.md has no row for %s", s.name)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add([]byte("budget = 1_000\nspill = [1, 'a=off']\nmax_body = \"1kB\"\n[x.y]\nz = {a = 1}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := parseFile("f", data)
		if err != nil && !strings.HasPrefix(err.Error(), "f: line ") {
			t.Errorf("got %v, want an error with file and line", err)
		}
		for _, s := range settings {
			for _, value := range found[s.name].values {
				c := Config{Plan: plan.Defaults(1)}
				if s.set(&c, value) == nil && c.Plan.Validate() != nil {
					t.Errorf("%s took %q: %v", s.name, value, c.Plan.Validate())
				}
			}
		}
	})
}
