package wire_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const effortOnly = `{"role":"system","content":[],"output_config":{"effort":"low"}}`

// shapes are messages with holes, which messyHistory fills.
var shapes = map[transcript.API][]string{
	"anthropic": {
		`{"role":"user","content":TEXT}`,
		`{"role":"system","content":TEXT}`,
		effortOnly,
		`{"role":"assistant","content":[]}`,
		`{"role":"assistant","content":[{"type":"thinking","thinking":TEXT,"signature":ID}]}`,
		`{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"s"},{"type":"text","text":TEXT}]}`,
		`{"role":"assistant","content":[{"type":"tool_use","id":ID,"name":NAME,"input":{}},{"type":"tool_use","id":ID,"name":"a","input":TEXT}]}`,
		`{"role":"assistant","content":[{"type":"tool_use","id":ID,"name":NAME,"input":{}}]}`,
		`{"role":"assistant","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}}]}`,
		`{"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]}]}`,
		`{"role":"user","content":[{"type":"text","text":TEXT},{"type":"tool_result","tool_use_id":ID,"content":OUTPUT}]}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":ID,"is_error":true,"content":[{"type":"text","text":OUTPUT},{"type":"image","source":{"type":"base64","data":"?"}}]}]}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":ID,"content":OUTPUT}]}`,
	},
	"chat": {
		`{"role":"user","content":TEXT}`,
		`{"role":"user","content":[]}`,
		`{"role":"developer","content":TEXT}`,
		`{"role":"critic","content":TEXT}`,
		`{"role":"assistant","content":null,"reasoning_content":TEXT}`,
		`{"role":"assistant","content":TEXT,"tool_calls":[]}`,
		`{"role":"assistant","content":TEXT,"tool_calls":[{"id":ID,"type":"function","function":{"name":NAME,"arguments":TEXT}}]}`,
		`{"role":"assistant","tool_calls":[{"id":ID,"function":{"name":NAME,"arguments":{}}},{"id":ID,"function":{"name":"a"}}]}`,
		`{"role":"tool","tool_call_id":ID,"content":OUTPUT}`,
		`{"role":"tool","tool_call_id":ID,"content":[{"type":"text","text":OUTPUT},{"type":"image_url","image_url":{"url":"data:image/png;base64,aGk="}}]}`,
	},
	"responses": {
		`{"role":"user","content":TEXT}`,
		`{"type":"message","role":"developer","content":[{"type":"input_text","text":TEXT}]}`,
		`{"type":"message","id":"msg_SERIAL","role":"assistant","content":[{"type":"output_text","text":TEXT}]}`,
		`{"type":"reasoning","id":"rs_SERIAL","summary":[],"encrypted_content":ID}`,
		`{"type":"function_call","call_id":ID,"name":NAME,"arguments":TEXT}`,
		`{"type":"custom_tool_call","call_id":ID,"name":NAME,"input":TEXT}`,
		`{"type":"web_search_call","status":"completed"}`,
		`{"type":"ghost_snapshot"}`,
		`{"role":"assistant","content":[{"type":"input_text","text":TEXT}]}`,
		`{"type":"function_call_output","call_id":ID,"output":OUTPUT}`,
		`{"type":"custom_tool_call_output","call_id":ID,"output":[{"type":"input_text","text":OUTPUT}]}`,
	},
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func messyHistory(random *rand.Rand, api transcript.API) transcript.View {
	var messages [][]byte
	for i := range random.IntN(12) {
		messages = append(messages, []byte(strings.NewReplacer(
			"TEXT", pick(random, `"hi"`, `"hi"`, `""`, `" \n"`, `"{\"a\":1}"`, `"[1] "`, `"cut \ud83d"`, "\"\xff\""),
			"ID", pick(random, `"a"`, `"a"`, `"b"`, `""`, `"sh:0"`, `"`+strings.Repeat("x", 70)+`"`),
			"NAME", pick(random, `"sh"`, `"sh"`, `""`, `"é.b"`, `"`+strings.Repeat("n", 70)+`"`),
			"OUTPUT", fmt.Sprintf(`"output %d."`, i),
			"SERIAL", fmt.Sprint(i),
		).Replace(pick(random, shapes[api]...))))
	}
	view := viewOf(api, messages)
	eventsOnly := random.IntN(5) == 0
	for i := range view {
		view[i].Entry.Reply = pick(random, "", "", "r1", "r2")
		view[i].DropThinking = random.IntN(8) == 0
		if eventsOnly {
			view[i].Entry.API, view[i].Entry.Wire = "", nil
		}
		if random.IntN(12) == 0 {
			view[i] = transcript.Item{Record: &transcript.Record{Text: "a fold"}}
		}
	}
	return view
}

func TestConvertIsValidAndKeepsEveryResult(t *testing.T) {
	for seed := range uint64(testenv.Scale(300, 6000)) {
		random := rand.New(rand.NewPCG(seed, 0))
		view := messyHistory(random, pick(random, apis...))
		opt := wire.Options{Client: random.IntN(3) == 0, Model: pick(random, "", "claude-opus-5-6")}
		for _, to := range apis {
			body := must(wire.Convert(to, view, opt))
			if err := fakeprovider.Check(string(to), body); err != nil {
				t.Fatalf("seed %d, to %s: %v\n%s", seed, to, err, body)
			}
			for _, item := range view {
				if item.Entry == nil {
					continue
				}
				for _, event := range item.Entry.Events {
					if n := bytes.Count(body, []byte(event.Text)); event.Kind == transcript.Result && n != 1 {
						t.Fatalf("seed %d, to %s: %q appears %d times, want once\n%s", seed, to, event.Text, n, body)
					}
				}
			}
		}
	}
}

func lines(text string) [][]byte { return bytes.Split([]byte(strings.TrimSpace(text)), []byte("\n")) }

func TestConvertRepairsWithoutInventing(t *testing.T) {
	view := viewOf("anthropic", lines(`
{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"sh","input":{}}]}
{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"one"},{"type":"tool_result","tool_use_id":"z","content":"lost"}]}
{"role":"assistant","content":[{"type":"tool_use","id":"b","name":"sh","input":{}}]}`))
	view[0].Entry.Reply, view[2].Entry.Reply = "r", "r"
	got := must(wire.Split("anthropic", must(wire.Convert("anthropic", view, wire.Options{})))).Messages
	want := lines(`
{"role":"user","content":[{"type":"text","text":"[the transcript starts here]"}]}
{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"sh","input":{}},{"type":"tool_use","id":"b","name":"sh","input":{}}]}
{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"one"},{"type":"tool_result","tool_use_id":"b","content":"[no result was recorded; the outcome is unknown]"},{"type":"text","text":"[tool result without its call; outcome: unknown]\nlost"}]}`)
	if !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestConvertKeepsAChangeOfEffortWhereverItStands(t *testing.T) {
	talk := lines(`{"role":"user","content":"hi"}
{"role":"assistant","content":"ok"}
{"role":"user","content":"go on"}`)
	for at := range len(talk) + 1 {
		messages := slices.Insert(slices.Clone(talk), at, []byte(effortOnly))
		body, err := wire.Convert("anthropic", viewOf("anthropic", messages), wire.Options{Model: "claude-opus-5-6"})
		if err != nil || !bytes.Contains(body, bytes.Join(messages, []byte(","))) {
			t.Errorf("as message %d it gave %s, %v", at, body, err)
		}
	}
}

func TestReplacedIDsKeepThePrefix(t *testing.T) {
	const iteration = `{"role":"assistant","tool_calls":[{"id":"","type":"function","function":{"name":"sh","arguments":"{}"}}]}
{"role":"tool","tool_call_id":"","content":"done"}
`
	view := viewOf("chat", lines(strings.Repeat(iteration, 4)))
	for _, to := range apis {
		short := must(wire.Split(to, must(wire.Convert(to, view[:4], wire.Options{})))).Messages
		long := must(wire.Split(to, must(wire.Convert(to, view, wire.Options{})))).Messages
		if !slices.EqualFunc(short, long[:len(short)], bytes.Equal) {
			t.Errorf("to %s: got\n%s\nwant it to start with\n%s", to, long, short)
		}
	}
}

func TestCorpusConvertsToValidRequests(t *testing.T) {
	for _, path := range testenv.Transcripts(t, "claude-code", "codex", "pi", "openai-chat") {
		read, err := source.Read(path, bytes.NewReader(must(os.ReadFile(path))))
		if err != nil {
			t.Errorf("cannot read: %v", err)
			continue
		}
		var view transcript.View
		for i, entry := range read.Path {
			view = append(view, transcript.Item{Entry: entry, Position: i})
		}
		for _, to := range apis {
			body := must(wire.Convert(to, view, wire.Options{From: read.Request, Client: read.Client}))
			if err := fakeprovider.Check(string(to), body); err != nil {
				t.Errorf("%s, to %s: %v", path, to, err)
			}
		}
	}
}
