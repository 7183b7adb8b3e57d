package anthropic

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Mend keeps citations true, joins system messages that a fold made neighbours and
// the results of one reply, and moves a cache mark that a fold would lose to the
// fold. A conversion needs only the first two.
func (Codec) Mend(view transcript.View, messages [][]byte, client *codec.Request) {
	mendCitations(view, messages)
	joinMoved(view, messages)
	if client == nil {
		return
	}
	if !client.Unmarked {
		keepMark(view, messages, client.Messages)
	}
	joinResults(view, messages)
}

// joinMoved merges a moved system message into a following one, since only a
// reply may follow it. The later one's settings win. One that expires stays apart.
func joinMoved(view transcript.View, messages [][]byte) {
	for i := 1; i < len(view); i++ {
		next := view[i].Entry
		if !view[i-1].Moved || next == nil || next.Role != transcript.System || next.Expires || messages[i-1] == nil || messages[i] == nil {
			continue
		}
		first, second := rawjson.AsObject(messages[i-1]), rawjson.AsObject(messages[i])
		if earlier := rawjson.AsObject(first.Get("output_config")); earlier.Members != nil {
			for _, m := range rawjson.AsObject(second.Get("output_config")).Members {
				earlier = earlier.Set(m.Key, m.Value)
			}
			second = second.Set("output_config", earlier.Raw)
		}
		messages[i-1], messages[i] = nil, second.Set("content", rawjson.Array(append(contentBlocks(first), contentBlocks(second)...)...)).Raw
	}
}

func contentBlocks(message rawjson.Object) [][]byte {
	if content := message.Get("content"); rawjson.IsString(content) && !codec.Blank(message.Text("content")) {
		return [][]byte{codec.Typed("text").Set("text", content).Raw}
	}
	return rawjson.AsArray(message.Get("content"))
}

// joinResults merges a message that holds only results into a following one that
// starts with results, since all of a reply's results must share a message. There
// is a message for each item of view, and the one that is merged away becomes nil.
func joinResults(view transcript.View, messages [][]byte) {
	for i := 1; i < len(view); i++ {
		before, after := leadingResults(view[i-1]), leadingResults(view[i])
		if before == 0 || after == 0 || before < len(view[i-1].Entry.Events) {
			continue
		}
		first, second := rawjson.AsObject(messages[i-1]), rawjson.AsObject(messages[i])
		blocks := slices.Concat(rawjson.AsArray(first.Get("content")), rawjson.AsArray(second.Get("content")))
		messages[i-1], messages[i] = nil, second.Set("content", rawjson.Array(blocks...)).Raw
	}
}

func leadingResults(item transcript.Item) (n int) {
	if item.Entry == nil || item.Entry.Role != transcript.User {
		return 0
	}
	for n < len(item.Entry.Events) && item.Entry.Events[n].Kind == transcript.Result {
		n++
	}
	return n
}

// keepMark gives the newest fold the first cache mark of all, if no mark is left
// in messages, which has one for each item of view. The mark is the client's and
// keeps its place among the others, so their number and order stay valid.
func keepMark(view transcript.View, messages, all [][]byte) {
	fold := -1
	for i, item := range view {
		if item.Record != nil && item.Record.Kind == transcript.FoldRecord {
			fold = i
		}
	}
	if fold < 0 {
		return
	}
	for _, message := range slices.Backward(messages) { // clients mark the newest
		if firstMark(message) != nil {
			return
		}
	}
	for _, message := range all {
		if mark := firstMark(message); mark != nil {
			block := codec.Typed("text").SetText("text", view[fold].Record.Text).Set("cache_control", mark)
			messages[fold] = rawjson.AsObject(messages[fold]).Set("content", rawjson.Array(block.Raw)).Raw
			return
		}
	}
}

// firstMark looks in the blocks of a message, and in those of its results.
func firstMark(holder []byte) []byte {
	if !codec.MayHoldMark(holder) {
		return nil
	}
	for _, block := range codec.Blocks(rawjson.AsObject(holder).Get("content")) {
		if mark := firstMark(block.Raw); mark != nil {
			return mark
		}
		if block.Has("cache_control") {
			return block.Get("cache_control")
		}
	}
	return nil
}
