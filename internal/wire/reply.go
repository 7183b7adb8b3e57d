package wire

import (
	"fmt"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Reply is what a model answered.
type Reply struct {
	Messages [][]byte // the assistant's messages or items, which Decode reads
	Usage    transcript.Usage
}

// ReadReply reads the body of an unstreamed reply, which the messages may share.
func ReadReply(api transcript.API, body []byte) (Reply, error) {
	c, err := codecFor(api)
	if err != nil {
		return Reply{}, err
	}
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return Reply{}, fmt.Errorf("%s reply: %w", api, err)
	}
	messages, usage, ok := c.Reply(object)
	if !ok || object.Has("error") {
		return Reply{}, fmt.Errorf("%s reply: it holds an error, or is in another format", api)
	}
	return Reply{messages, usage}, nil
}
