package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
)

// longChat gives a session of that many events whose next view must fold.
func longChat(b *testing.B, events int) *chat {
	c := newChat(b, 44_000)
	for i := 0; len(c.path.Entries()) < events; i++ {
		file := fmt.Sprintf(`{"file_path":"/w/pkg%d/file_%d.go"`, i%40, i%300)
		c.user(fmt.Sprintf("Now port part %d, and never push.", i))
		for range 3 {
			c.run(tool("Read", file+"}", prose(c.ids, 1500)))
			c.run(tool("Edit", file+`,"old_string":"parser","new_string":"lexer"}`, "done"))
			c.run(shell(fmt.Sprint("go test ./pkg", i%40), prose(c.ids, 300), i%2))
		}
		c.agent(prose(i, 600))
	}
	c.next() // it reads the whole path, which later folds need not do again
	for range 80 {
		c.run(shell("./check", prose(c.ids, 1500), 0))
	}
	return c
}

// A fold at 50,000 events should take at most three times as long as at 5,000.
func BenchmarkFoldAsTheSessionGrows(b *testing.B) {
	chats := []*chat{longChat(b, 5_000), longChat(b, 50_000)}
	var spent [2]time.Duration
	for b.Loop() {
		for i, c := range chats {
			start := time.Now()
			next, err := plan.Next(c.path, c.records, c.settings, c.call)
			spent[i] += time.Since(start)
			if err != nil || next.Window != 3 {
				b.Fatalf("got window %d and %v, want a fold", next.Window, err)
			}
		}
	}
	b.ReportMetric(spent[0].Seconds()*1000/float64(b.N), "ms/fold-at-5000")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-at-50000")
}
