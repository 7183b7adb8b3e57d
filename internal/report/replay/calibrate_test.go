package replay_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

// metered gives a Claude Code transcript whose replies record these inputs.
// Each request adds the same text to the one before.
func metered(t *testing.T, inputs ...int) *source.Transcript {
	t.Helper()
	var b strings.Builder
	for i, input := range inputs {
		fmt.Fprintf(&b, `{"type":"user","sessionId":"s","message":{"role":"user","content":%q}}`+"\n", strings.Repeat("a long line ", 300))
		fmt.Fprintf(&b, `{"type":"assistant","sessionId":"s","message":{"id":"m%d","role":"assistant","content":"Yes.",`+
			`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}}`+"\n", i, input%7, input-input%7)
	}
	read, err := source.Read("test", strings.NewReader(b.String()))
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// replayedAndRecorded gives both sizes of each request that has a recorded one.
func replayedAndRecorded(read *source.Transcript) (h replay.History, replayed, recorded []float64) {
	var usage source.Usage
	for _, e := range read.Entries {
		usage.Read(read.Session.Source.Format, e)
	}
	h = replay.Of(read).History()
	whole := plan.Defaults(math.MaxInt32)
	whole.Spill.Chars = plan.Off
	ends := append(slices.Clone(h.Requests), len(h.Entries))
	for n, request := range replay.Play(h.Entries, h.Requests, h.Setup(whole)) {
		reply := h.Entries[ends[n]:ends[n+1]]
		if at := slices.IndexFunc(reply, func(e *transcript.Entry) bool { return usage.Input(e.ID) > 0 }); at >= 0 {
			replayed, recorded = append(replayed, float64(request.FullTokens)), append(recorded, float64(usage.Input(reply[at].ID)))
		}
	}
	return h, replayed, recorded
}

func TestAReplayFollowsTheRecordedUsage(t *testing.T) {
	for name, c := range map[string]struct {
		inputs []int
		cuts   int
	}{
		"one request":              {[]int{20_000}, 0},
		"a denser tokenizer":       {[]int{20_000, 21_500, 23_000, 24_500}, 0},
		"no prompt":                {[]int{700, 1400, 2100}, 0},
		"a reply without usage":    {[]int{20_000, 0, 23_000, 24_500}, 0},
		"a cut that has no record": {[]int{6000, 7500, 9000, 10_500, 6500, 8000}, 1},
	} {
		h, replayed, recorded := replayedAndRecorded(metered(t, c.inputs...))
		near := func(a, b float64) bool { return math.Abs(a/b-1) < 0.02 }
		if len(recorded) == 0 || !slices.EqualFunc(replayed, recorded, near) || h.Cuts != c.cuts {
			t.Errorf("%s: replayed %v with %d cuts, want %v with %d", name, replayed, h.Cuts, recorded, c.cuts)
		}
	}
	for _, inputs := range [][]int{{0, 0}, {20, 20}, {-7, -14}} {
		if h := replay.Of(metered(t, inputs...)).History(); h.Calibrated() {
			t.Errorf("believed a usage of %v: %+v", inputs, h.Calibration)
		}
	}
}

// With -v it prints the table in docs/evaluation.md.
func TestCalibrationOnTheCorpus(t *testing.T) {
	const leastRequests = 5 // fewer are a client's own test data, and would fit too easily
	files := testenv.Transcripts(t, "claude-code", "codex", "pi", "gemini-cli", "kimi", "mini-swe-agent", "opencode", "openhands")
	ofSessions, ofRequests := map[string][]float64{}, map[string][]float64{}
	for _, file := range append(files, testenv.PublishedSessions(t)...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		read, err := source.Read(file, bytes.NewReader(text))
		if err != nil {
			continue // it is one part of a session
		}
		_, replayed, recorded := replayedAndRecorded(read)
		if len(recorded) < leastRequests {
			continue
		}
		agent := read.Session.Agent
		if !slices.Contains([]string{"claude-code", "codex", "pi"}, agent) {
			agent = "others"
		}
		var got, want float64
		for i := range recorded {
			got, want = got+replayed[i], want+recorded[i]
			ofRequests[agent] = append(ofRequests[agent], 100*math.Abs(replayed[i]/recorded[i]-1))
		}
		off := 100 * math.Abs(got/want-1)
		ofSessions[agent] = append(ofSessions[agent], off)
		if off > 5 {
			t.Errorf("%s: replayed %.0f tokens, want within 5%% of the recorded %.0f", file, got, want)
		}
	}
	if len(ofSessions) != 4 {
		t.Errorf("found usage only for %v", slices.Collect(maps.Keys(ofSessions)))
	}
	for _, agent := range slices.Sorted(maps.Keys(ofSessions)) {
		each := slices.Sorted(slices.Values(ofRequests[agent]))
		t.Logf("| %s | %d | %.1f%% | %d | %.1f%% | %.1f%% | %.0f%% |", agent, len(ofSessions[agent]), slices.Max(ofSessions[agent]),
			len(each), each[len(each)/2], each[len(each)*9/10], each[len(each)-1])
	}
}
