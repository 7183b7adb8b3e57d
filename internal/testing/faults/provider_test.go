//go:build linux

package faults_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

const (
	scriptHeader   = "X-Script"
	shellArguments = `{"command":"make"}`
)

// A script tells the provider how to answer one of an agent's requests.
type script struct {
	call   string // the id of the call that ends the reply
	recall bool   // search first
	takes  time.Duration

	mu    sync.Mutex
	views []view
}

func (s *script) seen() []view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.views)
}

func (s *script) reply(r *fakeprovider.Request) fakeprovider.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.views = append(s.views, viewOf(r.Body))
	if s.recall && len(s.views) == 1 {
		// Every agent's first result matches, so a search that strays finds another's.
		return fakeprovider.Reply{Calls: []fakeprovider.Call{{ID: "recall_" + s.call, Name: "history_search", Arguments: `{"query":"step0"}`}}}
	}
	return fakeprovider.Reply{
		Calls: []fakeprovider.Call{{ID: s.call, Name: "shell", Arguments: shellArguments}},
		Between: func(event int) {
			if event == 1 {
				time.Sleep(s.takes)
			}
		},
	}
}

type provider struct {
	url     string
	serial  atomic.Int64
	scripts sync.Map
}

func newProvider(tb testing.TB) *provider {
	p := &provider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s, ok := p.scripts.Load(r.Header.Get(scriptHeader))
		if !ok {
			http.Error(w, "nobody waits for this request", http.StatusGone)
			return
		}
		// A server keeps all its requests, so a long run needs a new one for each.
		fake := fakeprovider.New(fakeprovider.Config{Reply: s.(*script).reply, Serial: 100 * int(p.serial.Add(1))})
		fake.ServeHTTP(w, r)
		for _, refusal := range fake.Rejections() {
			if r.Context().Err() == nil { // or a kill cut the body short
				tb.Errorf("the provider refused a request: %v", refusal)
			}
		}
	}))
	tb.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// expect has req answered by s, until done is called.
func (p *provider) expect(req *http.Request, s *script) (done func()) {
	id := strconv.FormatInt(p.serial.Add(1), 10)
	req.Header.Set(scriptHeader, id)
	p.scripts.Store(id, s)
	return func() { p.scripts.Delete(id) }
}
