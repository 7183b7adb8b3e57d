// Package files is what the example agents share: one tool that reads the
// current folder, and a command line.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/unelide/unelide"
)

// The agents' prompt and their tool.
const (
	Prompt      = "Answer questions about the files in this folder."
	Tool        = "read_file"
	Description = "Read a file, or list a folder. The top folder is \".\"."
)

// Schema describes the tool's arguments.
var Schema = json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)

// Read runs the tool.
func Read(folder fs.FS, arguments []byte) (string, error) {
	var args struct{ Path string }
	if err := json.Unmarshal(arguments, &args); err != nil {
		return "", err
	}
	name := path.Clean(args.Path)
	if entries, err := fs.ReadDir(folder, name); err == nil {
		var list strings.Builder
		for _, entry := range entries {
			fmt.Fprintln(&list, fs.FormatDirEntry(entry))
		}
		return list.String(), nil
	}
	text, err := fs.ReadFile(folder, name)
	return string(text), err
}

// An Agent carries out a task on the files in folder, and gives its answer.
type Agent func(ctx context.Context, store *unelide.Store, folder fs.FS, task string) (string, error)

// Main runs agent on the command line's task, with the default store.
func Main(agent Agent) {
	if err := run(context.Background(), agent); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, agent Agent) error {
	if len(os.Args) < 2 {
		return errors.New("give a question about the files in this folder")
	}
	root, err := os.OpenRoot(".")
	if err != nil {
		return err
	}
	defer root.Close()
	store, err := unelide.Open(ctx, "")
	if err != nil {
		return err
	}
	answer, err := agent(ctx, store, root.FS(), strings.Join(os.Args[1:], " "))
	if err == nil {
		fmt.Println(answer)
	}
	return errors.Join(err, store.Close())
}
