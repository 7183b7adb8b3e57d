// Package recall searches and reads the log. Its requests and answers are the
// JSON of every way in.
//
// Text is redacted whole each time it is read, before any of it is cut, so a
// secret cannot slip out across a page's edge and a new rule covers old events.
package recall

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

// DefaultPageChars is the size of a page unless a Reader sets another.
const DefaultPageChars = 16000

// Reader recalls what its scope allows.
type Reader struct {
	Store       store.Store
	Scope       store.Scope
	PageChars   int // bounds one answer; zero means DefaultPageChars
	MediaTokens int // bounds the pictures and documents of one answer; zero means no bound

	// Allow, if set, is asked about every event before it is read or counted.
	Allow Allow

	// Earlier, if set, turns on the tool Evidence.
	Earlier Earlier

	// Related, if set, gives other sessions that a model may also search and read.
	Related func(context.Context) (store.Scope, error)

	// Notes, if set, gives the notes as they stand, and turns on their tools.
	// KeepNote stores a write whose call would not otherwise reach the log yet.
	Notes    func(context.Context) (*notes.Book, error)
	KeepNote func(ctx context.Context, arguments []byte) error
}

func (r Reader) pageChars() int {
	if r.PageChars <= 0 {
		return DefaultPageChars
	}
	return r.PageChars
}

var (
	// ErrInvalid marks a request that is wrong in itself, such as a misspelt
	// filter or a damaged cursor.
	ErrInvalid = errors.New("invalid")
	// ErrMalformedRef marks text that cannot be a ref in any store.
	ErrMalformedRef = errors.New("malformed ref")
	// ErrAmbiguous marks a prefix that several sessions share.
	ErrAmbiguous = errors.New("ambiguous")
)

func invalid(what, format string, args ...any) error {
	return fmt.Errorf("%w %s: %s", ErrInvalid, what, fmt.Sprintf(format, args...))
}

// quote repeats a caller's value in an error, safely and briefly.
func quote(value string) string { return strconv.Quote(textutil.Clip(redact.Text(value), 80)) }
