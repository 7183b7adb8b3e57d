package web

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/recall"
)

// query is a page's parameters, which hold all of its state.
type query url.Values

func (q query) Get(name string) string { return url.Values(q).Get(name) }

// optional gives a parameter, or nil if it is blank.
func (q query) optional(name string) *string {
	if value := strings.TrimSpace(q.Get(name)); value != "" {
		return &value
	}
	return nil
}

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
	return "?" + url.Values(q.Set(name, value)).Encode()
}

// Set gives a copy with one parameter changed. An empty value removes it.
func (q query) Set(name string, value any) query {
	changed := url.Values(maps.Clone(q))
	changed.Del(name)
	if value != "" {
		changed.Set(name, fmt.Sprint(value))
	}
	return query(changed)
}

// pager says which part of a long list is shown, and links to the others.
type pager struct {
	Page, From, To, Total       int
	First, Previous, Next, Last string
}

// paginate gives the page of items that the parameter name asks for, or else
// the one that holds the item at focus.
func paginate[T any](items []T, size, focus int, q query, name, fragment string) ([]T, pager) {
	return pageOf(items, size, 0, focus, q, name, fragment)
}

// paginateBack counts its pages from the end, so that the last one is always full.
func paginateBack[T any](items []T, size, focus int, q query, name, fragment string) ([]T, pager) {
	return pageOf(items, size, (size-len(items)%size)%size, focus, q, name, fragment)
}

// pageOf leaves the first page short by missing items.
func pageOf[T any](items []T, size, missing, focus int, q query, name, fragment string) ([]T, pager) {
	last := max(1, (len(items)+size-1)/size)
	n, _ := q.number(name)     // a bad page number falls back, as one past the end does
	if q.Get(name) == "last" { // which stays the last as a live session grows
		n = last
	} else if n == 0 {
		n = (max(0, focus)+missing)/size + 1
	}
	n = min(n, last)
	p := pager{Page: n, From: max(0, (n-1)*size-missing) + 1, To: min(len(items), n*size-missing), Total: len(items)}
	if n > 1 {
		p.First, p.Previous = q.With(name, 1)+fragment, q.With(name, n-1)+fragment
	}
	if n < last {
		p.Next, p.Last = q.With(name, n+1)+fragment, q.With(name, "last")+fragment
	}
	return items[p.From-1 : p.To], p
}
