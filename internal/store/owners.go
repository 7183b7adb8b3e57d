package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Owners is the part of a store that says who may use it, and how much they do.
type Owners interface {
	// Owners lists the names of all who have had a session or a token, sorted.
	Owners(ctx context.Context) ([]string, error)

	// AddToken stores t as it is, and its owner if that is new. A token that is
	// already stored can only become revoked, so an old copy never revives one.
	AddToken(ctx context.Context, t Token) error

	// Token fails with transcript.ErrNotFound if no token has this hash.
	Token(ctx context.Context, hash TokenHash) (Token, error)

	// Tokens lists every owner's tokens, revoked ones too, the oldest first.
	Tokens(ctx context.Context) ([]Token, error)

	// StoredBytes gives about how much room an owner's sessions take, compressed
	// and without indexes. It reads one running count.
	StoredBytes(ctx context.Context, owner string) (int64, error)
}

// TokenHash is the SHA-256 of an access token.
type TokenHash [sha256.Size]byte

// Token is what is kept of an access token.
type Token struct {
	Hash    TokenHash
	Owner   string
	Name    string // a label, which need not be unique
	Created time.Time
	Revoked time.Time // zero while it is live
}

// ID names the token in lists and logs. It grants nothing.
func (t Token) ID() string { return hex.EncodeToString(t.Hash[:6]) }

// Live reports whether the token has not been revoked.
func (t Token) Live() bool { return t.Revoked.IsZero() }
