package wire_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	apis   = []transcript.API{"anthropic", "chat", "responses"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(api transcript.API) *wire.Request {
	return must(wire.Split(api, must(os.ReadFile("testdata/"+string(api)+".json"))))
}

// viewOf decodes messages, and pairs each result with the latest call of its id.
func viewOf(api transcript.API, messages [][]byte) (view transcript.View) {
	var parent transcript.ID
	calls := map[string]transcript.ID{}
	for i, message := range messages {
		entry, err := wire.Decode(api, message)
		if err != nil {
			continue
		}
		entry.Seal("test", parent)
		parent = entry.ID
		for j, event := range entry.Events {
			switch event.Kind {
			case transcript.Call:
				calls[event.CallID] = event.ID
			case transcript.Result:
				entry.Events[j].Call = calls[event.CallID]
			}
		}
		view = append(view, transcript.Item{Entry: entry, Position: i})
	}
	return view
}

// edited drops all thinking and swaps each event of the given kind.
func edited(view transcript.View, kind transcript.Kind) (out transcript.View) {
	for _, item := range view {
		item.DropThinking = true
		for i, event := range item.Entry.Events {
			if event.Kind == kind {
				item.Swaps = append(item.Swaps, transcript.Swap{Event: i, Text: "[swapped]"})
			}
		}
		out = append(out, item)
	}
	return out
}

func TestGolden(t *testing.T) {
	for _, api := range apis {
		var got bytes.Buffer
		show := func(title string, to transcript.API, body []byte) {
			if err := fakeprovider.Check(string(to), body); err != nil {
				t.Errorf("%s, %s: %v", api, title, err)
			}
			r := must(wire.Split(to, body))
			fmt.Fprintf(&got, "\n# %s\n%s\n%s\n", title, bytes.TrimSpace(r.Frame()), bytes.Join(r.Messages, []byte("\n")))
		}
		r := fixture(api)
		view := viewOf(api, r.Messages)
		for _, item := range view {
			fmt.Fprintf(&got, "%s %x\n", item.Entry.Role, item.Entry.Digest[:8])
			for _, e := range item.Entry.Events {
				fmt.Fprintf(&got, "  %s %q tool=%s id=%s status=%s images=%d\n", e.Kind, e.Text, e.Tool, e.CallID, e.Outcome.Status, e.Images)
			}
		}
		record := transcript.Item{Record: &transcript.Record{Text: "a <record>"}}
		for _, kind := range []transcript.Kind{transcript.Result, transcript.Call, transcript.Message} {
			show("splice, swapping each "+string(kind), api, must(r.Splice(append(edited(view, kind), record))))
		}
		for _, to := range apis {
			show("build for "+string(to), to, must(wire.Convert(to, view, wire.Options{From: r, Client: true})))
		}
		path := "testdata/" + string(api) + ".golden"
		if *update {
			if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want := must(os.ReadFile(path)); !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: got\n%s\nwant\n%s", path, &got, want)
		}
	}
}
