package wire

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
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
	c, err := codecFor(to)
	if err != nil {
		return nil, err
	}
	view = slices.DeleteFunc(slices.Clone(view), func(item transcript.Item) bool {
		return item.Record == nil && (item.Entry == nil || item.Entry.Bookkeeping())
	})
	if opt.From == nil && to == "anthropic" && BindsThinking(opt.Model) {
		// Its thinking is bound to a system prompt and tools that we don't have.
		for i := range view {
			view[i].DropThinking = view[i].Entry != nil
		}
	}
	frame, prompt := opt.frame(to)
	body, ok := opt.passThrough(to, frame, view)
	if !ok {
		body = c.Build(frame, arrange(to, view, prompt, opt.source))
	}
	return c.Complete(body).Raw, nil
}

// BindsThinking reports whether model refuses thinking once anything before it
// in the request has changed.
func BindsThinking(model string) bool { return anthropic.BindsThinking(model) }

// frame gives the body to put the messages in, and any system text that it lacks.
func (opt Options) frame(to transcript.API) (frame rawjson.Object, prompt string) {
	model := opt.Model
	switch {
	case opt.From != nil && opt.From.API == to:
		frame = opt.From.object
	case opt.From != nil:
		prompt = opt.From.Prompt
		if opt.From.API != "anthropic" && to != "anthropic" { // one provider serves both
			model = cmp.Or(model, opt.From.Model)
		}
	}
	minimal := frame.Raw == nil
	if model != "" && model != frame.Text("model") {
		frame = frame.SetText("model", model)
	}
	if minimal && to == "responses" {
		frame = frame.Set("store", []byte("false"))
	}
	return frame, prompt
}

// source gives the bytes of an item's message, or nil if it has none.
func (opt Options) source(item transcript.Item) []byte {
	if opt.From != nil && opt.From.API == item.Entry.API && !opt.Client {
		return opt.From.message(item)
	}
	return item.Entry.Wire
}

func (opt Options) passThrough(to transcript.API, frame rawjson.Object, view transcript.View) (rawjson.Object, bool) {
	foreign := func(item transcript.Item) bool { return item.Record == nil && item.Entry.API != to }
	if opt.Client || opt.From != nil && opt.From.API != to || slices.ContainsFunc(view, foreign) {
		return frame, false
	}
	c := codecs[to]
	messages, err := splice(to, view, opt.source)
	messages = present(messages)
	// A history that the provider holds answers calls that we cannot see.
	held := continues(frame)
	if err != nil || !held && !sound(to, frame, messages) {
		return frame, false
	}
	if opt.From != nil && opt.From.Body != nil && opt.From.owns(messages) {
		return frame, true
	}
	listKey, _ := c.Keys()
	return frame.Set(listKey, rawjson.Array(messages...)), true
}

// sound reports whether the provider would take the messages as they are.
func sound(api transcript.API, frame rawjson.Object, raws [][]byte) bool {
	c := codecs[api]
	messages := make([]codec.Message, len(raws))
	for i, raw := range raws {
		if !bytes.Equal(raw, rawjson.ValidUnicode(raw)) {
			return false
		}
		messages[i] = read(c, raw)
	}
	return len(messages) > 0 && paired(api, messages) && c.Sound(frame, messages)
}

// paired reports whether each call has a valid name, an id of its own and one
// result, which comes after its reply and before anything else.
func paired(api transcript.API, messages []codec.Message) bool {
	seen, open := map[string]bool{}, map[string]bool{}
	replying := false
	for _, m := range messages {
		assistant := m.Role == transcript.Assistant
		// Only Chat holds all of a reply in one message.
		if assistant && len(open) > 0 && (!replying || api == "chat") {
			return false
		}
		replying = assistant
		for _, part := range m.Parts {
			id := part.CallID
			switch {
			case part.Kind == transcript.Call:
				if !assistant || seen[id] || !codecs[api].ValidID(id) || part.Tool != toolName(part.Tool) {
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
