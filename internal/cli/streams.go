package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
)

// notef writes one line of progress or warning to stderr.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, textutil.Printable(fmt.Sprintf(format, args...)))
}

// printText writes conversation text to stdout. A pipe or file gets exactly the
// text. A terminal gets its control characters spelled out and its last line
// ended.
func (a *app) printText(text string) error {
	if isTerminal(a.stdout) && text != "" {
		text = textutil.Printable(text)
		if text[len(text)-1] != '\n' {
			text += "\n"
		}
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// printJSON writes v to stdout on one line.
func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// openInput opens a file, or stdin for "-", and gives its name for messages.
func (a *app) openInput(ctx context.Context, path string) (name string, r io.ReadCloser, err error) {
	if path == "-" {
		// A read of stdin cannot be interrupted, but a read of this pipe can.
		pr, pw := io.Pipe()
		context.AfterFunc(ctx, func() { pw.CloseWithError(ctx.Err()) })
		go func() {
			_, err := io.Copy(pw, a.stdin)
			pw.CloseWithError(err)
		}()
		return "stdin", pr, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		f.Close()
		return "", nil, withHint(fmt.Errorf("%s is a folder", path), "name a transcript inside it")
	}
	return path, f, nil
}

// agrees asks a question on stderr. No answer is a no.
func (a *app) agrees(ctx context.Context, question string) bool {
	fmt.Fprint(a.stderr, question, " [y/N] ")
	_, input, err := a.openInput(ctx, "-")
	if err != nil {
		return false
	}
	defer input.Close()
	line, _ := bufio.NewReader(input).ReadString('\n')
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

// cell makes a name from a transcript safe for one line of a listing.
func cell(s string) string {
	s = textutil.OneLine(s)
	if s == "" {
		return "-"
	}
	return textutil.Printable(s)
}

// readTranscript reads the one transcript in a file or stream, and names its source.
func (a *app) readTranscript(ctx context.Context, path string) (string, *source.Transcript, error) {
	name, input, err := a.openInput(ctx, path)
	if err != nil {
		return "", nil, err
	}
	defer input.Close()
	t, err := source.Read(name, input)
	return name, t, err
}
