package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/unelide/unelide/internal/serve/proxy"
)

// A refusal is an answer of our own to a request that we will not serve.
type refusal struct {
	reason  string // in logs and metrics
	status  int
	message string
}

var (
	noToken = &refusal{"token", http.StatusUnauthorized,
		"this server needs an access token in the " + proxy.TokenHeader + " header"}
	noToolsToken = &refusal{"token", http.StatusUnauthorized,
		"/mcp needs, as a bearer token, the one that this server printed when it started (--mcp-token)"}
	badToken = &refusal{"token", http.StatusUnauthorized,
		"the access token is unknown or revoked: ask this server's operator for another"}
	misplacedToken = &refusal{"token", http.StatusBadRequest,
		"an access token goes only in the " + proxy.TokenHeader + " header: anywhere else it would reach the provider"}
	storeDown = &refusal{"store", http.StatusServiceUnavailable,
		"the access token cannot be checked, because the store does not answer"}
	serverBusy = &refusal{"requests", http.StatusServiceUnavailable,
		"this server has as many open requests as it allows (--max-requests)"}
	ownerBusy = &refusal{"owner_requests", http.StatusTooManyRequests,
		"you have as many open requests as this server allows (--max-owner-requests)"}
	ownerFull = &refusal{"storage", http.StatusInsufficientStorage,
		"your sessions fill the storage that this server allows (--max-owner-storage): ask its operator to purge some"}
)

// tooLarge is the reason for the one refusal that the transport makes itself.
const tooLarge = "body"

func (no *refusal) Error() string { return no.message }

func (no *refusal) write(w http.ResponseWriter) {
	switch no.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="unelide"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusInsufficientStorage:
		w.Header().Set("X-Should-Retry", "false") // or the providers' SDKs retry any 5xx
	}
	proxy.ServeError(w, no.status, no.message)
}

// slots counts open requests, in all and by owner.
type slots struct {
	mu      sync.Mutex
	all     int
	byOwner map[string]int
}

// enter counts v among all open requests, or refuses it.
func (s *Server) enter(v *visit) bool {
	s.open.mu.Lock()
	v.entered = s.config.MaxRequests == 0 || s.open.all < s.config.MaxRequests
	if v.entered {
		s.open.all++
		s.metrics.open.Inc()
	}
	s.open.mu.Unlock()
	if !v.entered {
		v.refuse(serverBusy)
	}
	return v.entered
}

// admit settles whose visit it is, and counts it among that owner's.
func (s *Server) admit(ctx context.Context, v *visit, secret string) *refusal {
	owner := s.config.Proxy.Owner
	if s.config.Auth {
		token, no := s.authenticate(ctx, secret)
		if no != nil {
			return no
		}
		owner, v.tokenID = token.Owner, token.ID()
	}
	s.open.mu.Lock()
	defer s.open.mu.Unlock()
	v.Owner = owner
	if limit := s.config.MaxOwnerRequests; limit > 0 && s.open.byOwner[owner] >= limit {
		return ownerBusy
	}
	if s.open.byOwner == nil {
		s.open.byOwner = map[string]int{}
	}
	s.open.byOwner[owner]++
	v.admitted = true
	return nil
}

// leave undoes enter and admit.
func (s *Server) leave(v *visit) {
	s.open.mu.Lock()
	defer s.open.mu.Unlock()
	if v.entered {
		s.open.all--
		s.metrics.open.Dec()
	}
	if v.admitted {
		if s.open.byOwner[v.Owner]--; s.open.byOwner[v.Owner] == 0 {
			delete(s.open.byOwner, v.Owner)
		}
	}
}

// checkStorage refuses an owner who has reached the limit. If the store does
// not answer it can take nothing either, and the proxy has fallbacks for that.
func (s *Server) checkStorage(ctx context.Context, owner string) *refusal {
	if s.config.MaxOwnerBytes == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if used, err := s.engine.Store().StoredBytes(ctx, owner); err == nil && used >= s.config.MaxOwnerBytes {
		return ownerFull
	}
	return nil
}
