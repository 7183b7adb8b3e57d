package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Without --full, no more than this is shown of what is not the conversation's own words.
const shownLines, shownChars = 12, 1200

type showOptions struct {
	around                 int
	full, markdown, asJSON bool
}

func newShowCommand(a *app) *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show SESSION|REF",
		Short: "Print a conversation, or the turns around an event",
		Long: `Print a conversation for a person to read, or the turns around an event. Secrets
are redacted. On a terminal it goes through $PAGER, or else less.`,
		Example: `  unelide show 3f2a
  unelide show 3f2a --markdown --full > session.md
  unelide show r-k3x9q2mf --context 5`,
		Args: oneArg("SESSION or REF"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.around < 0 {
				return usageErrorf("--context is %d, and cannot be negative", o.around)
			}
			var shown recall.Shown
			err := a.withReader(cmd.Context(), func(r recall.Reader) (err error) {
				shown, err = findShown(cmd.Context(), r, args[0], o.around)
				return hintMissing(cmd.Context(), r, err, sessionsHint+", and `unelide search` finds refs")
			})
			switch {
			case err != nil:
				return err
			case o.asJSON:
				return a.printJSON(shown)
			}
			return a.page(o.layOut(shown))
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.around, "context", 3, "show `N` turns on each side of a ref")
	flags.BoolVar(&o.full, "full", false, "shorten nothing: results, calls, thinking and the client's own messages")
	flags.BoolVar(&o.markdown, "markdown", false, "print Markdown")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON, with every text whole")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	return cmd
}

func findShown(ctx context.Context, r recall.Reader, name string, around int) (recall.Shown, error) {
	shown, err := r.ShowSession(ctx, name)
	if ref, ok := transcript.ParseRef(name); ok && errors.Is(err, transcript.ErrNotFound) {
		return r.ShowAround(ctx, ref, around)
	}
	return shown, err
}

// layOut indents or fences every text, so that none can pass for a heading or for markup.
func (o showOptions) layOut(s recall.Shown) string {
	var b strings.Builder
	plain, title, heading := cell, "", "── "
	if o.markdown {
		plain, title, heading = markdownText, "# ", "## "
	}
	fmt.Fprintf(&b, "%s%s\n\n%s\n", title, plain(cmp.Or(s.Title, s.Session)), plain(dotted("session "+s.Session, s.Agent, s.Repo)))
	if s.Before > 0 {
		fmt.Fprintf(&b, "\n(%s)\n", textutil.Count(s.Before, "earlier turn"))
	}
	for _, ev := range s.Events {
		if isEmptyReply(ev) && ev.Ref != s.Focus {
			continue
		}
		parts := []string{ev.Label(), string(ev.Ref)}
		if !ev.Time.IsZero() {
			parts = append(parts, timeCell(ev.Time))
		}
		if ev.Images > 0 {
			parts = append(parts, textutil.Count(ev.Images, "image"))
		}
		text := strings.Trim(ev.Text, "\r\n")
		if ev.Ref == s.Focus {
			parts = append(parts, "◀ this one")
		} else if !o.full {
			text = shortened(ev, text)
		}
		fmt.Fprintf(&b, "\n%s%s\n", heading, plain(dotted(parts...)))
		switch {
		case text == "":
		case o.markdown:
			b.WriteString("\n" + strings.Replace(textutil.Fence(text), "chat recall", "text", 1) + "\n")
		default:
			b.WriteString("  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n")
		}
	}
	if s.After > 0 {
		fmt.Fprintf(&b, "\n(%s)\n", textutil.Count(s.After, "later turn"))
	}
	return b.String()
}

// isEmptyReply is true of the blank text that some clients put before a reply's calls.
func isEmptyReply(ev recall.ShownEvent) bool {
	said := ev.Kind == transcript.Message || ev.Kind == transcript.Thinking
	return said && ev.Role == transcript.Assistant && ev.Images == 0 && strings.TrimSpace(ev.Text) == ""
}

// shortened keeps the words of the user and the assistant, and the start of all else.
func shortened(ev recall.ShownEvent, text string) string {
	lines, chars := shownLines, shownChars
	switch {
	case ev.Origin == transcript.Typed || ev.Origin == transcript.Command:
		return cmp.Or(clients.Words(text), text)
	case ev.Kind == transcript.Message && ev.Role == transcript.Assistant:
		return text
	case ev.Kind == transcript.Call:
		action := clients.Describe(&transcript.Event{Tool: ev.Tool, Text: text})
		text = cmp.Or(action.Command, action.Arg, text)
	case ev.Kind != transcript.Result:
		lines, chars = 2, 200
	}
	split := strings.SplitN(textutil.Head(text, chars), "\n", lines+1)
	head := strings.Join(split[:min(lines, len(split))], "\n")
	if head == text {
		return text
	}
	return fmt.Sprintf("%s\n… %s: unelide read %s", head, textutil.Count(textutil.Chars(text[len(head):]), "more character"), ev.Ref)
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) (line string) {
	for _, part := range parts {
		if part != "" && line != "" {
			line += " · "
		}
		line += part
	}
	return line
}

var markdownSyntax = textutil.Pattern("[\\\\`*_\\[\\]<>&#|~$]")

func markdownText(s string) string { return markdownSyntax().ReplaceAllString(cell(s), `\$0`) }
