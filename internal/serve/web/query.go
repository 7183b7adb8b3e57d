package web

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/unelide/unelide/internal/recall"
)

// query is a page's parameters, which hold all of its state.
type query url.Values

func (q query) Get(name string) string { return url.Values(q).Get(name) }

// number gives a positive parameter, or 0 if it is absent.
func (q query) number(name string) (int, error) {
	if q.Get(name) == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%w %s: want a whole number from 1", recall.ErrInvalid, name)
	}
	return n, nil
}

// only keeps the named parameters.
func (q query) only(names ...string) query {
	kept := query{}
	for _, name := range names {
		if value := q.Get(name); value != "" {
			kept[name] = []string{value}
		}
	}
	return kept
}

// With links to the same page with one parameter changed. An empty value removes it.
func (q query) With(name string, value any) string {
	changed := url.Values(maps.Clone(q))
	changed.Del(name)
	if value != "" {
		changed.Set(name, fmt.Sprint(value))
	}
	return "?" + changed.Encode()
}

// pager says which part of a long list is shown, and links to the others.
type pager struct {
	From, To, Total             int
	First, Previous, Next, Last string
}

// paginate gives the page of items that the parameter name asks for, or else
// the one that holds the item at focus.
func paginate[T any](items []T, size, focus int, q query, name, fragment string) ([]T, pager) {
	last := max(1, (len(items)+size-1)/size)
	n, _ := q.number(name)     // a bad page number falls back, as one past the end does
	if q.Get(name) == "last" { // which stays the last as a live session grows
		n = last
	} else if n == 0 {
		n = max(0, focus)/size + 1
	}
	n = min(n, last)
	p := pager{From: (n-1)*size + 1, To: min(len(items), n*size), Total: len(items)}
	if n > 1 {
		p.First, p.Previous = q.With(name, 1)+fragment, q.With(name, n-1)+fragment
	}
	if n < last {
		p.Next, p.Last = q.With(name, n+1)+fragment, q.With(name, "last")+fragment
	}
	return items[p.From-1 : p.To], p
}
