package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// BenchmarkCompact times whole processes on the largest corpus file: compact
// into a new store beside jq, and compact again at ten times the size.
func BenchmarkCompact(b *testing.B) {
	jq, unelide := testenv.Program(b, "jq"), testenv.Binary(b)
	var data []byte
	for _, file := range testenv.Transcripts(b, "claude-code", "codex", "pi") {
		if other, err := os.ReadFile(file); err != nil {
			b.Fatal(err)
		} else if len(other) > len(data) {
			data = other
		}
	}
	dir := b.TempDir()
	small, large := filepath.Join(dir, "small.jsonl"), filepath.Join(dir, "large.jsonl")
	for file, content := range map[string][]byte{small: data, large: lengthen(data, 10)} {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	compact := func(file string) *exec.Cmd {
		return exec.Command(unelide, "compact", file, "--budget", "32000", "--store", filepath.Join(b.TempDir(), "store.db"))
	}
	var toJq, time10, memory10 []float64
	for b.Loop() {
		base, _ := measure(b, exec.Command(jq, "-c", ".", small))
		seconds, memory := measure(b, compact(small))
		largeSeconds, largeMemory := measure(b, compact(large))
		toJq, time10, memory10 = append(toJq, seconds/base), append(time10, largeSeconds/seconds), append(memory10, largeMemory/memory)
	}
	for unit, ratios := range map[string][]float64{"×jq": toJq, "×time-at-10×": time10, "×memory-at-10×": memory10} {
		slices.Sort(ratios)
		b.ReportMetric(ratios[len(ratios)/2], unit)
	}
}

func measure(b *testing.B, cmd *exec.Cmd) (seconds, memory float64) {
	took, peak := testenv.Measure(b, cmd)
	return took.Seconds(), float64(peak)
}

// lengthen continues a transcript with copies whose ids and texts differ.
func lengthen(data []byte, times int) []byte {
	ids := regexp.MustCompile(`"(uuid|parentUuid|logicalParentUuid|call_id|tool_use_id|toolCallId|id)":"`)
	texts := regexp.MustCompile(`"(text|content|output|stdout)":"`)
	out := slices.Clone(data)
	for n := 1; n < times; n++ {
		next := ids.ReplaceAll(data, fmt.Appendf(nil, `"$1":"c%d`, n))
		out = append(append(bytes.TrimRight(out, "\n"), '\n'), texts.ReplaceAll(next, fmt.Appendf(nil, `"$1":"%d `, n))...)
	}
	return out
}
