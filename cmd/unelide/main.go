// Command unelide keeps an AI agent's conversation inside a token budget and
// loses nothing.
package main

import (
	"os"

	"github.com/unelide/unelide/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
