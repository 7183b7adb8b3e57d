package goapi

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

var update = flag.Bool("update", false, "add new declarations to api/go.txt")

func TestPromisedAPI(t *testing.T) {
	const root, module = "../../..", "github.com/unelide/unelide"
	listed, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("%s does not build: %v", module, err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		exports[fields[0]] = fields[1]
		if strings.HasPrefix(fields[0], module) {
			_, _ = os.ReadDir(fields[2]) // so that go test notices an edit there, and gives no cached result
		}
	}
	fset := token.NewFileSet()
	pkg, err := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }).Import(module)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Promised(t, filepath.Join(root, "api", "go.txt"), List(pkg), *update)
}

const sample = `package inner
type Row struct { Count int }
func (Row) Sum() int { return 0 }
type Deep struct { Name string }
type Unreached struct { Spare int }
---
package lib
import "lib/internal/inner"
type Row = inner.Row
type Mode string
const Index Mode = "index"
var Err error
type Options struct { Budget int; Deep []*inner.Deep; hidden bool }
type Writer interface { Write(text string) }
func Open(path string, more ...int) *Options { return nil }
func (o Options) Valid() bool { return true }`

func TestOnlyAnIncompatibleChangeTakesALineAway(t *testing.T) {
	before := listSample(t, sample)
	for _, c := range []struct {
		name, from, to string
		breaks         bool
	}{
		{"removed name", "var Err error", "", true},
		{"changed parameter", "path string", "path []byte", true},
		{"no longer variadic", "...int", "[]int", true},
		{"changed result", ") *Options", ") any", true},
		{"changed constant", `"index"`, `"list"`, true},
		{"changed field", "Budget int", "Budget int64", true},
		{"pointer receiver", "(o Options)", "(o *Options)", true},
		{"wider interface", "Write(text string)", "Write(text string); Close()", true},
		{"field behind an alias", "Count int", "Total int", true},
		{"method behind an alias", "Sum()", "Sum(int)", true},
		{"no longer comparable", "Count int", "Count int; parts []int", true},
		{"internal type behind a field", "Name string", "Name []byte", true},
		{"renamed parameter", "path string", "location string", false},
		{"new field", "Budget int", "Budget, Limit int", false},
		{"unexported field", "hidden bool", "secret int", false},
		{"internal type out of reach", "Spare int", "", false},
	} {
		after := listSample(t, strings.Replace(sample, c.from, c.to, 1))
		gone := slices.DeleteFunc(slices.Clone(before), func(line string) bool { return slices.Contains(after, line) })
		if c.breaks != (len(gone) > 0) {
			t.Errorf("%s took away %q, want incompatible to be %t", c.name, gone, c.breaks)
		}
	}
}

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

func listSample(t *testing.T, source string) []string {
	t.Helper()
	var pkg *types.Package
	fset := token.NewFileSet()
	for i, text := range strings.Split(source, "---") {
		file, err := parser.ParseFile(fset, "sample.go", text, 0)
		if err == nil {
			config := types.Config{Importer: onePackage{pkg}}
			pkg, err = config.Check([]string{"lib/internal/inner", "lib"}[i], fset, []*ast.File{file}, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return List(pkg)
}
