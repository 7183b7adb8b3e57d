package wire

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Request is a body cut into its parts, which share its bytes. Get one from [Split].
type Request struct {
	API      transcript.API
	Body     []byte // nil in a request that [Request.With] made: see [Request.Bytes]
	Model    string
	Prompt   string // the text of the top-level system prompt or instructions
	Tools    []byte // the tool definitions as they came, or nil
	Messages [][]byte
	Sums     []uint64 // each message's rawjson.Fingerprint; nil where Body is

	// Unmarked spares Splice its search for cache marks. Set it only if
	// MayHoldMark is false of every message.
	Unmarked bool

	codec  Codec
	object rawjson.Object // its list is empty where Body is nil
	client *Request       // the request as it was split, unless tools were added since
	own    [][]byte       // the messages as they were split
}

// histories lets a request be checked only where it differs from earlier ones.
var histories rawjson.Memo

// Split checks that body is JSON and finds its messages. A Responses input that
// is a string counts as one user message.
func Split(api transcript.API, body []byte) (*Request, error) {
	c, err := codecFor(api)
	if err != nil {
		return nil, err
	}
	listKey, promptKey := c.Keys()
	object, messages, sums, err := histories.ParseList(body, listKey)
	if err != nil {
		return nil, fmt.Errorf("%s request: %w", api, err)
	}
	switch list := object.Get(listKey); {
	case api == "responses" && rawjson.IsString(list):
		messages = [][]byte{userMessage(list)}
		sums = []uint64{rawjson.Fingerprint(messages[0])}
	case len(list) == 0 || list[0] != '[':
		return nil, fmt.Errorf("%s request has no %q list", api, listKey)
	}
	r := &Request{API: api, Body: body, Model: object.Text("model"), Messages: messages, Sums: sums, codec: c, object: object, own: messages}
	r.client = r
	if promptKey != "" {
		r.Prompt = codec.Whole(transcript.Message, object.Get(promptKey)).Text
	}
	if object.Has("tools") {
		r.Tools = object.Get("tools")
	}
	return r, nil
}

// userMessage has the one shape that all three formats share.
func userMessage(content []byte) []byte {
	return rawjson.Object{}.SetText("role", "user").Set("content", content).Raw
}

// Frame gives the body with an empty message list.
func (r *Request) Frame() []byte { return r.with(nil) }

// With gives the request with exactly these messages, and with tools after its
// own. A name that it already defines keeps its definition. The messages must be
// valid JSON: they are shared, and neither copied nor read.
func (r *Request) With(messages [][]byte, tools ...Tool) *Request {
	listKey, _ := r.codec.Keys()
	next := *r
	next.Body, next.Sums, next.Messages, next.object = nil, nil, messages, r.object.Set(listKey, rawjson.Array())
	if list, added := r.define(tools); added {
		next.Tools, next.object, next.client = list, next.object.Set("tools", list), nil
	}
	return &next
}

// Bytes gives the whole body, which is the one that came if nothing differs.
func (r *Request) Bytes() []byte { return r.body(r.Messages) }

func (r *Request) body(messages [][]byte) []byte {
	if r.client != nil && r.owns(messages) {
		return r.client.Body
	}
	return r.with(messages)
}

// owns reports whether messages is the list that the client sent.
func (r *Request) owns(messages [][]byte) bool { return slices.EqualFunc(messages, r.own, bytes.Equal) }

func (r *Request) with(messages [][]byte) []byte {
	listKey, _ := r.codec.Keys()
	return r.object.WithList(listKey, messages)
}
