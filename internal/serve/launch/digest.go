package launch

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	digestKinds = 8
	digestChars = 400
)

// Digest holds warnings back while a client draws on the terminal. It keeps the
// first of each kind, and counts the rest. The zero value is ready.
type Digest struct {
	mu      sync.Mutex
	kinds   []warning
	dropped int
}

type warning struct {
	message, first string
	count          int
}

// Logger gives a logger whose warnings and errors go into d.
func (d *Digest) Logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(digestWriter{d}, &slog.HandlerOptions{
		Level: slog.LevelWarn,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
				return slog.Attr{}
			}
			return a
		},
	}))
}

// digestWriter takes one line of the text handler at a time: msg="…" key=value.
type digestWriter struct{ *Digest }

func (d digestWriter) Write(line []byte) (int, error) {
	text := strings.TrimSpace(strings.TrimPrefix(string(line), slog.MessageKey+"="))
	message, details, _ := strings.Cut(text, " ")
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		message, _ = strconv.Unquote(quoted)
		details = strings.TrimSpace(text[len(quoted):])
	}
	d.add(message, details)
	return len(line), nil
}

func (d *Digest) add(message, details string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := range d.kinds {
		if d.kinds[i].message == message {
			d.kinds[i].count++
			return
		}
	}
	if len(d.kinds) == digestKinds {
		d.dropped++
		return
	}
	first := message
	if details != "" {
		first += ": " + details
	}
	d.kinds = append(d.kinds, warning{message, textutil.Clip(textutil.OneLine(first), digestChars), 1})
}

// Lines gives a line for each kind of warning, in the order they first came.
func (d *Digest) Lines() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var lines []string
	for _, w := range d.kinds {
		if w.count > 1 {
			w.first += fmt.Sprintf(" (%s)", textutil.Count(w.count, "time"))
		}
		lines = append(lines, w.first)
	}
	if d.dropped > 0 {
		lines = append(lines, "and "+textutil.Count(d.dropped, "other"))
	}
	return lines
}
