package eval_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
)

const opening = `{"role":"user","content":"Mend it."}` + "\n"

func chores(n int) (text string) {
	for i := range n {
		text += call(fmt.Sprint("step ", i), strings.Repeat("plain words ", 60))
	}
	return text
}

func TestALostFileMakesOneBlindEditAndIsPaidFor(t *testing.T) {
	edit := func(line string) string {
		return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"Edit","arguments":%q}}]}
{"role":"tool","tool_call_id":"c","content":"done"}
`, `{"file_path":"main.go","old_string":"`+line+`","new_string":"x"}`)
	}
	const first, second = "return parse(first, options)", "return render(second, options)"
	text := opening + call("show main.go", "   1\t  "+first+"\n   2\t  "+second) + chores(30) +
		edit(first) + edit(second) + edit("a line that never stood anywhere")
	o := eval.Defaults(4000)
	o.FixedTokens, o.SkipRecovery = 500, true
	report := run(t, o, session(t, "edits", text))
	if got := report.Of(eval.Marker); report.Edits != 2 || got.BlindEdits != 0.5 || got.PagedCost <= got.Cost {
		t.Errorf("got %+v of %d edits, want one blind of two, and a re-read that costs", got, report.Edits)
	}
	if got := report.Of(eval.Full); got.BlindEdits != 0 || got.PagedCost != 1 {
		t.Errorf("the full history: got %+v", got)
	}
}

func TestAnEarlyFoldAfterAPauseIsCheaper(t *testing.T) {
	s := session(t, "pause", opening+chores(20))
	for i, e := range s.Entries() {
		e.Time = time.Unix(int64(1+i+3600*(i/31)), 0)
	}
	o := eval.Defaults(5000)
	o.FixedTokens, o.SkipRecovery = 500, true
	early := run(t, o, s).Of(eval.Marker)
	o.Settings.CacheLifetime = plan.Off
	late := run(t, o, s).Of(eval.Marker)
	if math.Abs(late.PagedCost-1) > 1e-9 || early.PagedCost > 0.9 || early.Cost != 1 {
		t.Errorf("got %+v, and %+v without early folds; want only the first paged cost under 1", early, late)
	}
}
