package cli

import (
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/report/doctor"
	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/wire"
)

var update = flag.Bool("update", false, "add new names to api/names.txt")

// jsonOutputs has what each command prints with --json.
var jsonOutputs = map[string]any{
	"check": checkJSON{}, "doctor": doctor.Report{}, "eval": evalResult{}, "evidence": evidence.Answer{},
	"show": recall.Shown{}, "handoff": engine.Briefing{},
	"status": statusJSON{}, "stats": stats.Report{}, "read": recall.Page{}, "search": recall.Hits{}, "sessions": sessionList{}, "token list": tokenList{},
}

func TestPromisedNames(t *testing.T) {
	testenv.Promised(t, "../../api/names.txt", slices.Concat(
		commandNames(t), settingNames(), toolNames(t), metricNames(t), formatRoutes(),
		namesInSource(t, "server", `case "(\w+)":\s+return route\{`, "route /"),
		namesInSource(t, "proxy", `"(X-Unelide-[\w-]+)"`, "header "),
	), *update)
}

func commandsUnder(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commandsUnder(sub)...)
	}
	return all
}

func commandNames(t *testing.T) (names []string) {
	for _, cmd := range commandsUnder(newRootCommand(&app{})) {
		path := strings.TrimPrefix(cmd.CommandPath(), "unelide ")
		names = append(names, "command "+path)
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			name := "flag " + path + " --" + f.Name
			names = append(names, name)
			if f.Shorthand != "" {
				names = append(names, name+" is -"+f.Shorthand)
			}
			for _, choice := range choicesOf(f) {
				names = append(names, "value --"+f.Name+"="+choice)
			}
		})
		if output, known := jsonOutputs[path]; known != (cmd.Flags().Lookup("json") != nil) {
			t.Errorf("%s must have both --json and a row in jsonOutputs, or neither", path)
		} else if known {
			names = append(names, jsonNames("json "+path+" ", reflect.TypeOf(output))...)
		}
	}
	return names
}

// jsonNames gives the path and kind of each value in t's encoding.
func jsonNames(path string, t reflect.Type) (names []string) {
	if t == reflect.TypeFor[[]byte]() || t.Implements(reflect.TypeFor[interface{ MarshalText() ([]byte, error) }]()) {
		return []string{path + " string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return jsonNames(path, t.Elem())
	case reflect.Slice, reflect.Array:
		return jsonNames(path+"[]", t.Elem())
	case reflect.Map:
		return jsonNames(path+".*", t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
			case f.Anonymous && name == "":
				names = append(names, jsonNames(path, f.Type)...)
			case f.IsExported() && name != "-":
				names = append(names, jsonNames(path+"."+cmp.Or(name, f.Name), f.Type)...)
			}
		}
		return names
	}
	return []string{path + " " + strings.TrimRight(t.Kind().String(), "0123456789")}
}

func formatRoutes() (names []string) {
	for _, format := range wire.Formats() {
		for _, route := range format.Routes {
			names = append(names, "route POST *"+route.Suffix)
		}
	}
	return names
}

func settingNames() []string {
	names := []string{"variable " + config.Variable("config")}
	for _, key := range config.Keys() {
		names = append(names, "key "+key, "variable "+config.Variable(key))
	}
	return names
}

func toolNames(t *testing.T) (names []string) {
	for _, tool := range engine.Tools(true, engine.EveryonesEvidence) {
		var schema struct {
			Required   []string
			Properties map[string]struct {
				Type string
				Enum []string
			}
		}
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			t.Fatal(err)
		}
		// On one line, since one more required argument breaks callers too.
		names = append(names, "tool "+tool.Name+" requires ("+strings.Join(schema.Required, ", ")+")")
		for argument, p := range schema.Properties {
			name := "tool " + tool.Name + " ." + argument
			names = append(names, name+" "+p.Type)
			for _, value := range p.Enum {
				names = append(names, name+"="+value)
			}
		}
	}
	return names
}

// metricNames asks a real server.
func metricNames(t *testing.T) (names []string) {
	upstream := httptest.NewServer(http.NotFoundHandler())
	defer upstream.Close()
	url, _ := testenv.Serve(t, "unelide", "--upstream", upstream.URL, "--store", filepath.Join(t.TempDir(), "store.db"))
	var page []byte
	for range 2 { // the first request starts the series that counts requests
		res, err := http.Get(url + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		page, err = io.ReadAll(res.Body)
		if res.Body.Close(); err != nil {
			t.Fatal(err)
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^# TYPE (unelide_.*)|^(unelide_\w+\{.*\}) `).FindAllSubmatch(page, -1) {
		names = append(names, "metric "+regexp.MustCompile(`="[^"]*"`).ReplaceAllString(string(m[1])+string(m[2]), ""))
	}
	return names
}

// namesInSource finds what a package cannot list when it runs.
func namesInSource(t *testing.T, pkg, pattern, prefix string) (names []string) {
	files, _ := filepath.Glob(filepath.Join("..", "serve", pkg, "*.go"))
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			names = append(names, prefix+string(m[1]))
		}
	}
	return names
}
