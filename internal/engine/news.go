package engine

import (
	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// newsOf says what a request adds to those before it, for the cost model.
// unchanged counts the leading entries that the client has left as they were.
func newsOf(p *past, path *plan.Path, call plan.Call, unchanged int) transcript.News {
	sent := p.inform(call, path).Sent
	news := transcript.News{Lapsed: call.CacheLapsed}
	if sent > 0 {
		news.Tokens = path.TokensFrom(min(sent, unchanged))
	}
	for _, e := range path.Entries()[sent:] {
		for i := range e.Events {
			if ev := &e.Events[i]; ev.Kind == transcript.Call && clients.ClassOf(ev.Tool) == clients.Recall {
				news.Recalls++
			}
		}
	}
	return news
}

// noteNews works out what the request would have cost without us.
func (x *Exchange) noteNews(b *branch) {
	unchanged := len(b.origins)
	if rewrite := x.round.rewrite; rewrite != nil {
		unchanged = rewrite.Entry
		if b.holdsCacheMark() {
			unchanged = 0 // such a cache holds only whole earlier requests, and each of those has changed
		}
	}
	x.round.news, x.round.hiddenTokens = newsOf(&x.round.past, b.path, x.call(), unchanged), 0
	for i := range b.origins {
		if b.origins[i].hidden != nil {
			x.round.hiddenTokens += b.path.EntryTokens(i)
		}
	}
}
