package wire_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/wire"
)

// mayName gives the files, by path or folder, that may name a format, and the
// formats that each may name. Tests may name any.
var mayName = map[string][]string{
	"internal/wire/wire.go":    wire.Names(), // the list of formats
	"session.go":               wire.Names(), // the promised constants
	"internal/testing":         wire.Names(), // the fake provider and other rigs
	"internal/store/storetest": wire.Names(),

	// Converse hands its settings to these models, and follows their rules.
	"internal/wire/converse": {"anthropic"},

	// These transcripts hold one provider's messages, and so import its package.
	"internal/source/claude.go": {"anthropic"},
	"internal/source/codex.go":  {"responses"},

	// Here it is the type of a record.
	"internal/source/gemini.go": {"gemini"},

	// Here the word is a vendor's name in a client's own settings.
	"internal/clients":      {"anthropic", "gemini"},
	"internal/serve/launch": {"anthropic"},
}

func TestOnlyAFormatsPackageNamesIt(t *testing.T) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		ast.Inspect(must(parser.ParseFile(token.NewFileSet(), file, must(fs.ReadFile(root, file)), 0)), func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				name := strings.TrimPrefix(must(strconv.Unquote(literal.Value)), "github.com/unelide/unelide/internal/wire/")
				allowed := slices.Concat(mayName[file], mayName[path.Dir(file)], mayName[path.Dir(path.Dir(file))])
				if slices.Contains(wire.Names(), name) && !slices.Contains(allowed, name) && path.Dir(file) != "internal/wire/"+name {
					t.Errorf("%s names the format %s: ask its wire.Format or its Rules", file, name)
				}
			}
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
