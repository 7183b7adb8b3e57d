package storetest

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func revokedTokensStayRevoked(f fixture) {
	ctx, at := f.Context(), time.Unix(1700000000, 0).UTC()
	first := store.Token{Hash: store.TokenHash{9}, Owner: "ops", Name: "laptop", Created: at}
	second := store.Token{Hash: store.TokenHash{1}, Owner: "dev", Created: at.Add(time.Hour)}
	revoked := first
	revoked.Revoked = at.Add(time.Minute)
	for _, t := range []store.Token{first, second, revoked, first} {
		f.ok(f.store.AddToken(ctx, t))
	}
	all, err := f.store.Tokens(ctx)
	f.ok(err)
	f.equal("tokens", all, []store.Token{revoked, second})
	one, err := f.store.Token(ctx, second.Hash)
	f.ok(err)
	f.equal("token", one, second)
	_, err = f.store.Token(ctx, store.TokenHash{2})
	f.equal("an unknown token is not found", errors.Is(err, transcript.ErrNotFound), true)

	f.say("s", "hello")
	owners, err := f.store.Owners(ctx)
	f.ok(err)
	f.equal("owners", owners, []string{"", "dev", "ops"})
}

func (f fixture) storedBytes(owner string) int64 {
	f.Helper()
	n, err := f.store.StoredBytes(f.Context(), owner)
	f.ok(err)
	return n
}

// noise gives n characters that compress to no less than five eighths.
func noise(n int) string {
	var b strings.Builder
	for b.Len() < n {
		b.WriteString(rand.Text())
	}
	return b.String()[:n]
}

func eachOwnerPaysForItsOwnBytes(f fixture) {
	const size = 40_000
	events := Messages(noise(size))
	f.append("dev", "s", Chain("s", events...))
	once := f.storedBytes("dev")
	if once < size/2 || once > 2*size {
		f.Errorf("%d bytes count as %d", size, once)
	}
	f.equal("another's count", f.storedBytes("ops"), int64(0))
	f.append("dev", "s", Chain("s", events...))
	f.equal("the count after a repeat", f.storedBytes("dev"), once)
	// A discount would tell one owner that another has the same text.
	f.append("ops", "s", Chain("s", events...))
	f.equal("another's count for the same text", f.storedBytes("ops"), once)

	// An erasure counts afresh, and must agree with the running count.
	ctx := f.Context()
	f.ok(f.store.AddRequest(ctx, "dev", "s", transcript.Request{Prompt: "be brief"}))
	_, err := f.store.AddRecords(ctx, "dev", "s", []transcript.Record{{Anchor: Chain("s", events...)[0].ID, Kind: transcript.FoldRecord, Text: "folded"}})
	f.ok(err)
	kept := f.storedBytes("dev")
	f.append("dev", "other", Chain("other", Messages(noise(size))...))
	_, err = f.store.PurgeSession(ctx, "dev", "other")
	f.ok(err)
	const stub = 8 // a purged entry keeps an empty envelope
	if got := f.storedBytes("dev"); got < kept || got > kept+stub {
		f.Errorf("the count after a purge is %d, want %d and a stub", got, kept)
	}
}
