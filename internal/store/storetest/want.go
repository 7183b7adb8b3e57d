package storetest

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
)

// WantMatches checks how many of the local user's texts a query finds.
func WantMatches(t *testing.T, s store.Store, query string, want int) {
	t.Helper()
	m, err := s.Search(t.Context(), store.Scope{All: true}, store.Query{Text: query})
	if err != nil || m.Total != want {
		t.Errorf("search %q: got %d matches and error %v, want %d", query, m.Total, err, want)
	}
}

// WantError checks that an error holds some words.
func WantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
