package recall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// A call and its result mean little apart: an edit's result is only a receipt.
// So the first page that a model reads of either comes with the other.

// partner is the start of the call that a result answers, or of a call's result.
type partner struct {
	About
	text       string
	totalChars int
	redacted   bool
}

// pairOf gives the call and the result of which found is one. It reports false
// if there is no such pair that the reader may see.
func (r Reader) pairOf(ctx context.Context, found store.Found) (call, result store.Found, ok bool, err error) {
	switch found.Kind {
	case transcript.Result:
		call, ok, err = r.eventByID(ctx, found.Call)
		return call, found, ok, err
	case transcript.Call:
		result, ok, err = r.resultOf(ctx, found)
		return found, result, ok, err
	}
	return call, result, false, nil
}

// resultOf gives the first result of a call that is in scope.
func (r Reader) resultOf(ctx context.Context, call store.Found) (store.Found, bool, error) {
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, call.Session) {
		if err != nil {
			return store.Found{}, false, err
		}
		i := slices.IndexFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind == transcript.Result && ev.Call == call.ID })
		if i < 0 {
			continue
		}
		if result, ok, err := r.eventByID(ctx, e.Events[i].ID); ok || err != nil {
			return result, ok, err
		}
	}
	return store.Found{}, false, nil
}

// eventByID reports false if the event cannot be read. A collision may have made its ref longer.
func (r Reader) eventByID(ctx context.Context, id transcript.ID) (store.Found, bool, error) {
	for n := 0; !id.IsZero() && (n == 0 || id.Ref(n) != id.Ref(n-1)); n++ {
		found, err := r.allowedEvent(ctx, id.Ref(n))
		switch {
		case err == nil && found.ID == id:
			return found, true, nil
		case err != nil && !errors.Is(err, transcript.ErrNotFound) &&
			!errors.Is(err, transcript.ErrExpired) && !errors.Is(err, transcript.ErrPurged):
			return store.Found{}, false, err
		}
	}
	return store.Found{}, false, nil
}

// newPartner takes at most that many characters of the event.
func newPartner(found store.Found, chars int) *partner {
	text, redacted := legible(&found.Event)
	return &partner{about(found), text[:pageEnd(text, 0, max(1, chars))], textutil.Chars(text), redacted}
}

func (p *partner) String() string {
	text := string(p.Ref) + " " + p.Label() + "\n" + strings.TrimSuffix(p.text, "\n")
	if rest := p.totalChars - textutil.Chars(p.text); rest > 0 {
		text += fmt.Sprintf("\n[… %s more in %s]", textutil.Count(rest, "character"), p.Ref)
	}
	return text
}

// legible gives an event's text as a model reads it: redacted, and with a
// call's arguments decoded.
func legible(ev *transcript.Event) (text string, redacted bool) {
	plain := ev.Text
	if ev.Kind != transcript.Call || !json.Valid([]byte(ev.Text)) || len(gjson.Parse(ev.Text).Map()) == 0 {
		text = redact.Text(plain)
		return text, text != plain
	}
	// A secret may be known by its key in the JSON, or only once it is decoded.
	text = redact.Text(decoded(string(redact.JSON([]byte(ev.Text)))))
	return text, text != decoded(plain)
}

// decoded writes each argument under its name. A text of several lines starts on a line of its own.
func decoded(arguments string) string {
	const deepest = 4
	var b strings.Builder
	var write func(name string, value gjson.Result, depth int)
	write = func(name string, value gjson.Result, depth int) {
		switch {
		case value.Type == gjson.String && strings.Contains(value.Str, "\n"):
			b.WriteString(name + ":\n" + value.Str + "\n")
		case value.Type == gjson.String:
			b.WriteString(name + ": " + value.Str + "\n")
		case depth == 0 || value.Type == gjson.JSON && depth < deepest && strings.Contains(value.Raw, `\`):
			value.ForEach(func(key, member gjson.Result) bool {
				write(strings.TrimPrefix(name+"."+key.String(), "."), member, depth+1)
				return true
			})
		default:
			b.WriteString(name + ": " + value.Raw + "\n")
		}
	}
	write("", gjson.Parse(arguments), 0)
	return b.String()
}
