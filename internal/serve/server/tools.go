package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/serve/mcpserver"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
)

// caller is who asks for a tool: the token's owner, and the session in the headers.
type caller struct{ owner, session string }

type callerKey struct{}

var errNoSession = errors.New("no history is available, because the client did not say which conversation this is: " +
	"send its session in the " + proxy.SessionHeader + " header, or as threadId in the call's _meta")

func (s *Server) newTools() http.Handler {
	c := s.config.Proxy
	return mcpserver.New(engine.Tools(c.Settings.Mode == plan.Notes, c.Evidence), s.toolReader).Handler()
}

func (s *Server) serveTools(v *visit, r *http.Request) {
	// Any user of this machine can reach loopback, so the log needs a token there too.
	if token := s.config.ToolsToken; !s.config.Auth && (token == "" || subtle.ConstantTimeCompare([]byte(ownToken(r)), []byte(token)) != 1) {
		v.refuse(noToolsToken)
		return
	}
	if no := s.admit(r.Context(), v, ownToken(r)); no != nil {
		v.refuse(no)
		return
	}
	s.tools.ServeHTTP(v, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller{v.Owner, proxy.SessionOf(r.Header)})))
}

// toolReader gives one call its scope: one of the owner's conversations.
func (s *Server) toolReader(ctx context.Context) (recall.Reader, error) {
	who, known := ctx.Value(callerKey{}).(caller)
	session := cmp.Or(mcpserver.CallSession(ctx), who.session)
	if !known || session == "" {
		return recall.Reader{}, errNoSession
	}
	s.metrics.toolCalls.Inc()
	r, err := s.engine.Reader(store.Scope{Owner: who.owner, All: true}).Conversation(ctx, session)
	if err != nil {
		s.log.Warn("the store failed, so a tool's call was not answered", "cause", err)
		return recall.Reader{}, errors.New("the store does not answer")
	}
	r = s.engine.WithRelated(r, s.config.Proxy.RecallScope)
	r = s.engine.WithEvidence(s.engine.WithNotes(r), s.config.Proxy.Evidence)
	keep := r.KeepNote
	r.KeepNote = func(ctx context.Context, arguments []byte) error {
		if no := s.checkStorage(ctx, who.owner); no != nil {
			s.metrics.refusals.WithLabelValues(no.reason).Inc()
			return no
		}
		return keep(ctx, arguments)
	}
	return r, nil
}
