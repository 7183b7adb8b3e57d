package source

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

var kimiWireBookkeeping = []string{
	"ApprovalRequest", "ApprovalRequestResolved", "ApprovalResponse", "CompactionBegin", "HookResolved", "HookTriggered",
	"MCPLoadingBegin", "MCPLoadingEnd", "Notification", "PlanDisplay", "QuestionRequest", "StatusUpdate", "StepBegin",
	"StepInterrupted", "StepRetry", "SubagentEvent", "ToolCall", "ToolCallPart", "TurnEnd",
}

func isKimiWire(o object) bool {
	if !o.has("timestamp") || o.has("type") {
		return false
	}
	message := o.object("message")
	return message.has("type") && message.has("payload")
}

// kimiEvent is a record of kimi-cli's wire log, out of its wrapping.
type kimiEvent struct {
	record
	kind    string
	payload []byte
}

func readKimiWire(d *draft, records []record) {
	events := map[string][]kimiEvent{} // by the call that started the sub-agent
	var calls []string
	for _, rec := range records {
		message, call := rec.fields.object("message"), ""
		// A sub-agent with an agent_id has its own file, of which these are copies.
		if payload := message.object("payload"); message.text("type") == "SubagentEvent" && !payload.has("agent_id") {
			message, call = payload.object("event"), payload.text("task_tool_call_id")
		}
		if call != "" && events[call] == nil {
			calls = append(calls, call)
		}
		events[call] = append(events[call], kimiEvent{rec, message.text("type"), message.get("payload")})
	}
	readKimiEvents(d, events[""])
	for _, call := range calls {
		sub := d.subagent()
		if id := d.Session.ID; id != "" {
			sub.Session.ID, sub.Session.Parent = id+"/agent-"+call, id
		}
		readKimiEvents(sub, events[call])
	}
}

func readKimiEvents(d *draft, events []kimiEvent) {
	calls, step := kimiWireCalls(events), 0
	for i, ev := range events {
		if ev.kind == "StepBegin" {
			step++
		}
		payload, reply := parseObject(ev.payload), "step-"+strconv.Itoa(step)
		switch call, completes := calls[i]; {
		case completes:
			d.answer(ev.record, reply, call)
		case ev.kind == "TurnBegin" || ev.kind == "SteerInput":
			d.say(ev.record, newEntry(transcript.User, codec.Whole(transcript.Message, payload.get("user_input"))))
		case ev.kind == "ContentPart":
			d.answer(ev.record, reply, kimiPart(ev.payload)...)
		case ev.kind == "ToolResult":
			d.say(ev.record, newEntry(transcript.Tool, kimiWireResult(payload)))
		case ev.kind == "CompactionEnd":
			d.say(ev.record, compaction("", 0))
		default:
			d.keepOther(ev.record, ev.fields.text("type") == "metadata" || slices.Contains(kimiWireBookkeeping, ev.kind))
		}
		d.dateLast(ev.fields.get("timestamp"), time.Second)
	}
}

// kimiWireCalls gives each call by the index of its last piece. That piece is
// its entry, so that a live file never stores a call with half its arguments.
func kimiWireCalls(events []kimiEvent) map[int]transcript.Event {
	calls := map[int]transcript.Event{}
	var call transcript.Event
	var arguments strings.Builder
	last := -1
	finish := func() {
		if last >= 0 {
			call.Text = arguments.String()
			calls[last], last = call, -1
		}
	}
	for i, ev := range events {
		switch payload := parseObject(ev.payload); {
		case ev.kind == "ToolCall":
			finish()
			call, last = kimiCall(payload), i
			arguments.Reset()
			arguments.WriteString(call.Text)
		case ev.kind == "ToolCallPart" && last >= 0:
			arguments.WriteString(payload.text("arguments_part"))
			last = i
		case ev.kind == "ToolResult" && payload.text("tool_call_id") == call.CallID, ev.kind == "StepBegin", ev.kind == "TurnBegin":
			finish()
		}
	}
	if rawjson.Validate([]byte(arguments.String())) == nil {
		finish()
	}
	return calls
}

// kimiWireResult words a result as the client does for the model.
func kimiWireResult(payload object) transcript.Event {
	value := payload.object("return_value")
	result := codec.Whole(transcript.Result, value.get("output"))
	if message := value.text("message"); message != "" {
		if value.flag("is_error") {
			message = "ERROR: " + message
		}
		note := "<system>" + message + "</system>"
		if result.Text != "" {
			note += "\n"
		}
		result.Text = note + result.Text
	}
	result.CallID = payload.text("tool_call_id")
	result.Outcome = flagOutcome(value, "is_error", transcript.Failed, transcript.OK)
	if strings.HasPrefix(value.text("message"), "The tool call is rejected by the user") {
		result.Outcome.Status = transcript.Denied
	}
	result.DisplayChars = displayChars(value.get("display"))
	return result
}
