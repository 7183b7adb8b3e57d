package recall

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	titleChars = 80
	// A request with fewer words, such as a greeting, gives way to one of the next few.
	titleWords, titleRequests = 3, 5
)

// markup is a tag, a code fence, emphasis, or the mark of a heading, quotation or item.
var markup = textutil.Pattern("(?m)</?[a-z][\\w-]*(\\s[^<>]*=[^<>]*)?>|^```.*|`|\\*\\*|^\\s*(#+|>|[-*])\\s")

// link is a link or picture in Markdown, of which a title keeps the words.
var link = textutil.Pattern(`(^|[^\w\])])!?\[([^\[\]\n]+)\]\([^()\s]+\)`)

func plainText(text string) string {
	return markup().ReplaceAllString(link().ReplaceAllString(text, "$1$2"), "")
}

// Title gives the client's own title for a session, or else the start of its first
// request, as one line of plain text. It is read from the log each time, so it
// needs no migration and cannot outlive a purge.
func (r Reader) Title(ctx context.Context, s store.SessionInfo) (string, error) {
	if s.Expired(time.Now()) {
		return "", nil
	}
	request, purged, err := r.opening(ctx, s, transcript.Typed)
	if err == nil && request == "" {
		request, _, err = r.opening(ctx, s, transcript.Command)
	}
	// A client writes its title from the opening, so it would repeat what was purged.
	if err != nil || purged {
		return request, err
	}
	own, err := r.clientTitle(ctx, s)
	return cmp.Or(own, request), err
}

func (r Reader) opening(ctx context.Context, s store.SessionInfo, origin transcript.Origin) (title string, purged bool, err error) {
	seen := 0
	err = r.Store.Skim(ctx, r.Scope.Owner, s.ID, store.Pick{Kind: transcript.Message, Origin: origin}, func(ev transcript.Event) bool {
		seen, purged = seen+1, purged || ev.Purged
		words := textutil.Head(clients.Words(redact.Text(ev.Text)), 20*titleChars)
		line := titleLine(plainText(words))
		telling := len(strings.Fields(line)) >= titleWords || len(line) > 8*titleWords
		if telling || title == "" {
			title = line
		}
		return !telling && seen < titleRequests
	})
	return title, purged, err
}

func (r Reader) clientTitle(ctx context.Context, s store.SessionInfo) (title string, err error) {
	better := clients.Titles(s.Agent)
	if len(better) == 0 {
		return "", nil
	}
	maxBytes := 0
	for _, record := range better {
		maxBytes = max(maxBytes, record.MaxBytes())
	}
	err = r.Store.Bookkeeping(ctx, r.Scope.Owner, s.ID, maxBytes, func(raw []byte) bool {
		for rank, record := range better {
			if found := record.Read(raw); found != "" {
				title, better = found, better[:rank]
				break
			}
		}
		return len(better) > 0
	})
	return titleLine(redact.Text(title)), err
}

func titleLine(text string) string { return textutil.Clip(textutil.OneLine(text), titleChars) }

// AddTitles gives each hit its session's title, and its session's time if it has none.
func (r Reader) AddTitles(ctx context.Context, hits []Hit) error {
	known := map[string]Listed{}
	for i := range hits {
		hit := &hits[i]
		s, ok := known[hit.Session]
		if !ok {
			info, err := r.Store.Session(ctx, r.Scope.Owner, hit.Session)
			if err != nil {
				return err
			}
			s.SessionInfo = info
			s.Title, err = r.Title(ctx, info)
			if err != nil {
				return err
			}
			known[hit.Session] = s
		}
		hit.Title, hit.Time = s.Title, cmp.Or(hit.Time, s.Updated.UTC())
	}
	return nil
}
