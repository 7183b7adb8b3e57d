package responses

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// hostedCalls are the provider's own tools that mark a history as this format.
var hostedCalls = []string{
	"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "computer_call", "mcp_call",
}

// other reads an item that is no message, reasoning, call or result. Computer
// use is among them: its output must be a screenshot, so no preview can replace it.
func other(item rawjson.Object) transcript.Event {
	var event transcript.Event
	if item.Text("type") == "computer_call_output" {
		event = codec.Block(codec.Typed("input_image"))
		event.Kind = transcript.Other
	} else {
		event = codec.Other(item)
	}
	// The id keeps a fold from parting the item and its answer.
	switch item.Text("type") {
	case "mcp_approval_request":
		event.CallID = item.Text("id")
	case "mcp_approval_response":
		event.CallID = item.Text("approval_request_id")
	default:
		event.CallID = item.Text("call_id")
	}
	return event
}

// shellRuns gives the output of each command, if item answers a shell_call.
func shellRuns(item rawjson.Object) []rawjson.Object {
	if item.Text("type") != "shell_call_output" {
		return nil
	}
	return codec.Blocks(item.Get("output"))
}

// decisive gives the first run that did not succeed, or else the last.
func decisive(runs []rawjson.Object) rawjson.Object {
	for _, run := range runs {
		if runOutcome(run).Status != transcript.OK {
			return run
		}
	}
	return runs[len(runs)-1]
}

func runOutcome(run rawjson.Object) transcript.Outcome {
	if code, ok := rawjson.Int(rawjson.AsObject(run.Get("outcome")).Get("exit_code")); ok {
		return transcript.Exited(code)
	}
	return transcript.Outcome{Status: transcript.Unknown} // timed out
}

func decodeResult(item rawjson.Object) transcript.Event {
	runs := shellRuns(item)
	if len(runs) == 0 {
		return codec.Whole(transcript.Result, item.Get("output"))
	}
	var texts []string
	for _, run := range runs {
		for _, stream := range []string{"stdout", "stderr"} {
			if text := run.Text(stream); text != "" {
				texts = append(texts, text)
			}
		}
	}
	return transcript.Event{Kind: transcript.Result, Text: strings.Join(texts, "\n"), Outcome: runOutcome(decisive(runs))}
}

func swapResult(item rawjson.Object, text string) rawjson.Object {
	runs := shellRuns(item)
	if len(runs) == 0 {
		return codec.SwapContent(item, "output", "input_text", text)
	}
	return item.Set("output", rawjson.Array(decisive(runs).SetText("stdout", text).SetText("stderr", "").Raw))
}
