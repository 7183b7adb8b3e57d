package converse

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

func message(role transcript.Role, blocks ...[]byte) []byte {
	return codec.From(role).WithList("content", blocks)
}

func blocksOf(message []byte) [][]byte {
	return rawjson.AsArray(rawjson.AsObject(message).Get("content"))
}

// textBlock is never blank, which the provider refuses.
func textBlock(text string) []byte {
	if codec.Blank(text) {
		text = "[no output]"
	}
	return one("text", rawjson.Quote(text))
}

func resultBlock(callID string, content ...[]byte) []byte {
	return one("toolResult", rawjson.Object{}.SetText("toolUseId", callID).Set("content", rawjson.Array(content...)).Raw)
}

// Say writes one text block.
func (Codec) Say(role transcript.Role, text string) []byte { return message(role, textBlock(text)) }

// Edit swaps and drops blocks, leaves the cache marks among them, and gives nil if nothing else is left.
func (Codec) Edit(m codec.Message, item transcript.Item) []byte {
	if m.Parts[0].Native.Raw == nil { // it has no blocks
		if text, swapped := codec.Swapped(item, 0); swapped {
			return message(m.Role, textBlock(text))
		}
		return m.Raw.Raw
	}
	var blocks [][]byte
	next, changed := 0, false
	for _, block := range codec.Blocks(m.Raw.Get("content")) {
		if codec.IsCachePoint(block) {
			blocks = append(blocks, block.Raw)
			continue
		}
		part := m.Parts[next]
		text, swapped := codec.Swapped(item, next)
		next++
		switch {
		case item.DropThinking && part.Kind == transcript.Thinking:
			changed = true
		case swapped:
			blocks, changed = append(blocks, swap(part, text)), true
		default:
			blocks = append(blocks, block.Raw)
		}
	}
	switch {
	case !changed:
		return m.Raw.Raw
	case !slices.ContainsFunc(blocks, func(block []byte) bool { return !isMark(block) }):
		return nil
	}
	return m.Raw.Set("content", rawjson.Array(blocks...)).Raw
}

func swap(part codec.Part, text string) []byte {
	within := func(kind, key string, value []byte) []byte {
		return one(kind, rawjson.AsObject(part.Native.Get(kind)).Set(key, value).Raw)
	}
	switch guarded := codec.Peek(part.Native.Raw, "guardContent", "text"); {
	case part.Native.Has("toolResult"):
		return within("toolResult", "content", rawjson.Array(textBlock(text)))
	case part.Native.Has("toolUse"):
		return within("toolUse", "input", codec.Arguments(text))
	case guarded != nil: // the guardrail must go on seeing it
		return within("guardContent", "text", rawjson.AsObject(guarded).SetText("text", text).Raw)
	}
	return textBlock(text)
}

func isMark(block []byte) bool { return codec.IsCachePoint(rawjson.AsObject(block)) }

// Mend moves a cache mark that a fold would lose to the fold, and merges
// neighbours of one role, which many of Bedrock's models refuse.
func (Codec) Mend(view transcript.View, messages [][]byte, client *codec.Request) {
	if client != nil && !client.Unmarked {
		keepMark(view, messages, client.Messages)
	}
	if client != nil && client.Replays && codec.Empty(client.Tools) {
		for i, raw := range messages {
			messages[i] = withoutToolBlocks(raw)
		}
	}
	// Not the entry's role: a message that is not in the log has no entry of its own.
	role := func(i int) transcript.Role { return codec.Role(codec.RoleName(messages[i])) }
	blocks := func(i int) [][]byte {
		if view[i].Record != nil {
			return [][]byte{codec.SaidBlocks(messages[i])}
		}
		return blocksOf(messages[i])
	}
	for start, end := 0, 0; start < len(view); start = end {
		if end++; messages[start] == nil {
			continue
		}
		var later [][]byte
		for ; end < len(view) && (messages[end] == nil || role(end) == role(start)); end++ {
			later, messages[end] = append(later, blocks(end)...), nil
		}
		if later != nil {
			messages[start] = message(role(start), append(blocks(start), later...)...)
		}
	}
}

// Alternate puts a reply between a message's results and the words after them.
// Llama and Mistral refuse the two in one message.
func (c Codec) Alternate(all [][]byte) (messages [][]byte) {
	isResult := func(block []byte) bool { return rawjson.AsObject(block).Has("toolResult") }
	for _, raw := range all {
		blocks := blocksOf(raw)
		words := slices.IndexFunc(blocks, func(block []byte) bool { return !isResult(block) && !isMark(block) })
		if words <= 0 || !isResult(blocks[0]) || slices.ContainsFunc(blocks[words:], isResult) {
			messages = append(messages, raw)
			continue
		}
		messages = append(messages, message(transcript.User, blocks[:words]...),
			c.Say(transcript.Assistant, codec.Bridge), message(transcript.User, blocks[words:]...))
	}
	return messages
}

// withoutToolBlocks writes calls and results as plain content. Bedrock refuses
// them in a request that defines no tools, where hidden turns would put them.
func withoutToolBlocks(raw []byte) []byte {
	if !bytes.Contains(raw, []byte(`"toolUseId"`)) {
		return raw
	}
	m := rawjson.AsObject(raw)
	var blocks [][]byte
	for _, block := range codec.Blocks(m.Get("content")) {
		switch use := rawjson.AsObject(block.Get("toolUse")); {
		case block.Has("toolUse"):
			blocks = append(blocks, textBlock(fmt.Sprintf("[called %s %s]", use.Text("name"), use.Get("input"))))
		case block.Has("toolResult"):
			blocks = append(blocks, blocksOf(block.Get("toolResult"))...)
		default:
			blocks = append(blocks, block.Raw)
		}
	}
	return m.Set("content", rawjson.Array(blocks...)).Raw
}

// keepMark gives the newest fold the first cache mark of all, if no mark is left in messages.
func keepMark(view transcript.View, messages, all [][]byte) {
	for i, item := range slices.Backward(view) {
		if item.Record == nil || item.Record.Kind != transcript.FoldRecord {
			continue
		}
		for _, m := range slices.Backward(messages) { // clients mark the newest
			if firstMark(m) != nil {
				return
			}
		}
		if mark := firstMark(all...); mark != nil {
			messages[i] = message(transcript.User, codec.SaidBlocks(messages[i]), mark)
		}
		return
	}
}

func firstMark(messages ...[]byte) []byte {
	for _, m := range messages {
		if !codec.MayHoldMark(m) {
			continue
		}
		blocks := blocksOf(m)
		if i := slices.IndexFunc(blocks, isMark); i >= 0 {
			return blocks[i]
		}
	}
	return nil
}

// Restate writes a message for each erased entry. Its thinking is only a place, which the view drops.
func (Codec) Restate(view transcript.View) {
	for _, e := range codec.Erased(view) {
		blocks := make([][]byte, len(e.Events))
		for i, ev := range e.Events {
			switch ev.Kind {
			case transcript.Thinking:
				blocks[i] = one("reasoningContent", []byte("{}"))
			case transcript.Call, transcript.Result:
				blocks[i] = buildBlock(codec.Part{Event: ev})
			default:
				blocks[i] = textBlock(codec.Spoken(ev))
			}
		}
		role := e.Role
		if role == transcript.Tool {
			role = transcript.User
		}
		e.Wire = message(role, blocks...)
	}
}
