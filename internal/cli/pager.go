package cli

import (
	"cmp"
	"os"
	"os/exec"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// page is printText, through the user's pager if stdout is a terminal.
func (a *app) page(text string) error {
	words := strings.Fields(cmp.Or(os.Getenv("PAGER"), "less"))
	if !isTerminal(a.stdout) || len(words) == 0 {
		return a.printText(text)
	}
	pager := exec.Command(words[0], words[1:]...)
	pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(textutil.Printable(text)), a.stdout, a.stderr
	// Unless the user says otherwise, less leaves a short text on the screen and ends.
	pager.Env = append([]string{"LESS=FX"}, os.Environ()...)
	if pager.Start() != nil {
		return a.printText(text)
	}
	return pager.Wait()
}
