package wire

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Options says where a view came from and who it is for.
type Options struct {
	Model  string   // overrides the model of From, which no other provider is given
	From   *Request // nil for a client's transcript or a bare list
	Client bool     // the entries come from a client's transcript
}

// Convert gives view as a whole request body that is valid for its provider.
//
// A sound history that is already in that format passes through, as in
// [Request.Splice]. Any other is built anew from its events, and repaired on the
// way. Native blocks such as images and thinking stay only within one format.
// A result answers the call that its Event.Call names.
func Convert(to transcript.API, view transcript.View, opt Options) ([]byte, error) {
	f, err := Lookup(to)
	if err != nil {
		return nil, err
	}
	view = slices.DeleteFunc(slices.Clone(view), func(item transcript.Item) bool {
		return item.Record == nil && (item.Entry == nil || item.Entry.Bookkeeping())
	})
	if opt.From == nil && f.ThinkingRule(&codec.Request{Model: opt.Model}) == transcript.BoundThinking {
		// Its thinking is bound to a system prompt and tools that we don't have.
		for i := range view {
			view[i].DropThinking = view[i].Entry != nil
		}
	}
	frame, prompt := opt.frame(f)
	body, ok := opt.passThrough(f, frame, view)
	if !ok {
		body = f.Build(frame, arrange(f, view, prompt, opt.source))
	}
	return f.Complete(body).Raw, nil
}

// frame gives the body to put the messages in, and any system text that it lacks.
func (opt Options) frame(to *Format) (frame rawjson.Object, prompt string) {
	var r codec.Request
	model := opt.Model
	switch {
	case opt.From != nil && opt.From.API == to.Name:
		r = opt.From.Request
	case opt.From != nil:
		prompt = opt.From.Prompt
		if opt.From.format.Vendor == to.Vendor {
			model = cmp.Or(model, opt.From.Model)
		}
	}
	fresh := r.Object.Raw == nil
	if model != "" && model != r.Model {
		to.SetModel(&r, model)
	}
	if fresh {
		return to.Start(r.Object, 0), prompt
	}
	return r.Object, prompt
}

// source gives the bytes of an item's message, or nil if it has none.
func (opt Options) source(item transcript.Item) []byte {
	if opt.From != nil && opt.From.API == item.Entry.API && !opt.Client {
		return opt.From.message(item)
	}
	return item.Entry.Wire
}

func (opt Options) passThrough(to *Format, frame rawjson.Object, view transcript.View) (rawjson.Object, bool) {
	foreign := func(item transcript.Item) bool { return item.Record == nil && item.Entry.API != to.Name }
	if opt.Client || opt.From != nil && opt.From.API != to.Name || slices.ContainsFunc(view, foreign) {
		return frame, false
	}
	messages, err := splice(to, view, opt.source, nil)
	if err != nil {
		return frame, false
	}
	to.Mend(view, messages, nil)
	messages = present(messages)
	// A history that the provider holds answers calls that we cannot see.
	if !to.Chained(frame) && !sound(to, frame, messages) {
		return frame, false
	}
	if opt.From != nil && opt.From.Body != nil && opt.From.owns(messages) {
		return frame, true
	}
	return rawjson.AsObject(to.WithList(frame, messages)), true
}

// sound reports whether the provider would take the messages as they are.
func sound(f *Format, frame rawjson.Object, raws [][]byte) bool {
	messages := make([]codec.Message, len(raws))
	for i, raw := range raws {
		if !bytes.Equal(raw, rawjson.ValidUnicode(raw)) {
			return false
		}
		messages[i] = read(f, raw)
	}
	return len(messages) > 0 && paired(f, messages) && f.Sound(frame, messages)
}

// paired reports whether each call has a valid name, an id of its own and one
// result, which comes after its reply and before anything else.
func paired(f *Format, messages []codec.Message) bool {
	seen, open := map[string]bool{}, map[string]bool{}
	replying := false
	for _, m := range messages {
		assistant := m.Role == transcript.Assistant
		if assistant && len(open) > 0 && !replying {
			return false
		}
		replying = assistant
		for _, part := range m.Parts {
			id := part.CallID
			switch {
			case part.Kind == transcript.Call:
				if !assistant || seen[id] || !f.ValidID(id) || part.Tool != toolName(part.Tool) {
					return false
				}
				seen[id], open[id] = true, true
			case part.Kind == transcript.Result:
				if assistant || m.Role == transcript.System || !open[id] {
					return false
				}
				delete(open, id)
			case !assistant && len(open) > 0:
				return false
			}
		}
	}
	return len(open) == 0
}
