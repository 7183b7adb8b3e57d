package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const tokenPrefix = "unelide_"

var tokenShape = textutil.Pattern(tokenPrefix + `[A-Z2-7]{26}`)

// NewToken makes an access token, and what is to be stored of it.
func NewToken(owner, name string) (secret string, t store.Token) {
	secret = tokenPrefix + rand.Text()
	return secret, store.Token{Hash: HashToken(secret), Owner: owner, Name: name, Created: time.Now()}
}

// HashToken needs no salt or stretching, since a token has 128 random bits.
func HashToken(secret string) store.TokenHash { return sha256.Sum256([]byte(secret)) }

// ownToken gives the token of a request that goes no further than us, and so
// has no provider's key in Authorization.
func ownToken(r *http.Request) string {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	return cmp.Or(r.Header.Get(proxy.TokenHeader), strings.TrimSpace(bearer))
}

// authenticate asks the store every time, so that a revoked token fails at
// once on every replica.
func (s *Server) authenticate(ctx context.Context, secret string) (store.Token, *refusal) {
	if secret == "" {
		return store.Token{}, noToken
	}
	if !tokenShape().MatchString(secret) {
		return store.Token{}, badToken
	}
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	switch t, err := s.engine.Store().Token(bounded, HashToken(secret)); {
	case errors.Is(err, transcript.ErrNotFound), err == nil && !t.Live():
		return store.Token{}, badToken
	case err != nil:
		if ctx.Err() == nil {
			s.log.Error("refusing a request, as its token cannot be checked", "cause", err)
		}
		return store.Token{}, storeDown
	default:
		return t, nil
	}
}

// wouldForwardToken reports whether r has an access token where the provider
// would see it, as when a user takes it for an API key.
func wouldForwardToken(r *http.Request) bool {
	for name, values := range r.Header {
		if name != proxy.TokenHeader && slices.ContainsFunc(values, tokenShape().MatchString) {
			return true
		}
	}
	return tokenShape().MatchString(r.RequestURI)
}
