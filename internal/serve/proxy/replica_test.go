package proxy_test

import (
	"bytes"
	"context"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
)

// replica starts another proxy over db.
func (r *rig) replica(db store.Store) *httptest.Server {
	e := engine.New(db)
	front := httptest.NewServer(proxy.Handler(orFail(url.Parse(r.back.URL))(r.t), proxy.NewTransport(e, nil, r.config), r.config.Logger))
	r.t.Cleanup(func() { front.Close(); e.Flush() })
	return front
}

func TestReplicasSendTheSameBytes(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		other := r.replica(r.elsewhere())
		own := r.front
		defer func() { r.front = own }()
		fronts := []*httptest.Server{own, other}
		a := r.agent("s")
		for i := range enoughToFold + 4 {
			r.front = fronts[i%2]
			if i%5 == 2 {
				r.will(calls("", searchCall("walrus")))
			}
			a.work(1).try()
			want := r.last().Request.Body
			r.front = fronts[1-i%2]
			if a.try(); !bytes.Equal(r.last().Request.Body, want) {
				t.Fatalf("step %d: the other replica sent\n%s\nwant\n%s", i, r.last().Request.Body, want)
			}
		}
		r.wantIn("the view", r.last().Request.Text(), foldMarker)
		r.wantClean()
	})
}

// unreadable is a store that can stop telling of changes.
type unreadable struct {
	store.Store
	broken atomic.Bool
}

func (u *unreadable) Changes(ctx context.Context, owner, session string, since store.Cursor) (store.Changes, error) {
	if u.broken.Load() {
		return store.Changes{}, errDiskFull
	}
	return u.Store.Changes(ctx, owner, session, since)
}

func TestAReplicaThatCannotReadChangesOnlyExtendsItsView(t *testing.T) {
	r := newRig(t, "anthropic", false)
	db, own := &unreadable{Store: r.elsewhere()}, r.front
	defer func() { r.front = own }()
	r.front = r.replica(db)
	a := r.agent("s").work(enoughToFold)
	before, window := r.last().Request, r.window()
	db.broken.Store(true)
	if a.work(enoughToFold); !extends(r.last().Request, before) {
		t.Errorf("got %+v, want it to extend %+v", r.last().Request.Messages, before.Messages)
	}
	db.broken.Store(false)
	if a.work(1); r.window() != window+1 {
		t.Errorf("got window %d once the store is back, want %d", r.window(), window+1)
	}
}
