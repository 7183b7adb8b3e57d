package storetest

import (
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func leafHidesOtherBranches(f fixture) {
	mine := f.say("s", "hello", "needle mine", "same words", "needle later")
	theirs := f.say("s", "hello", "needle theirs", "same words")
	other := f.say("t", "needle other")
	scope := store.Scope{Sessions: []string{"s"}, Leaf: mine[2].ID}
	needle := store.Query{Text: "needle"}

	f.equal("matches counted", f.finds(scope, needle, "needle mine").Total, 1)
	if m := f.finds(scope, store.Query{Text: "same"}, "same words"); len(m.Found) > 0 {
		f.equal("the entry of a text on both branches", m.Found[0].Entry, mine[2].ID)
	}
	for _, e := range mine[:3] {
		_, err := f.store.Event(f.Context(), scope, e.Events[0].Ref)
		f.ok(err)
	}
	for _, wrong := range []store.Scope{
		{Sessions: []string{"s"}, Leaf: other[0].ID},
		{Sessions: []string{"s", "t"}, Leaf: mine[2].ID},
		{All: true, Leaf: mine[2].ID},
	} {
		f.finds(wrong, needle)
		_, err := f.store.Event(f.Context(), wrong, mine[0].Events[0].Ref)
		f.is(err, transcript.ErrNotFound)
	}
	// Expiry must not reveal that a ref exists.
	for _, years := range []int{1, -1} {
		f.ok(f.store.Expire(f.Context(), "", "s", time.Now().AddDate(years, 0, 0)))
		for _, e := range []*transcript.Entry{mine[3], theirs[1], theirs[2], other[0]} {
			_, err := f.store.Event(f.Context(), scope, e.Events[0].Ref)
			f.is(err, transcript.ErrNotFound)
		}
	}
}

func familyFollowsParents(f fixture) {
	for _, s := range []transcript.Session{
		{ID: "a"}, {ID: "child", Parent: "a"}, {ID: "grandchild", Parent: "child"}, {ID: "ab"},
		{ID: "x", Parent: "y"}, {ID: "y", Parent: "x"},
		{ID: "orphan", Parent: "missing"}, {Owner: "other", ID: "theirs", Parent: "a"},
	} {
		_, err := f.store.Append(f.Context(), s, nil)
		f.ok(err)
	}
	for id, want := range map[string][]string{
		"a": {"a", "child", "grandchild"}, "child": {"child", "grandchild"}, "x": {"x", "y"},
		"missing": nil, "theirs": nil, "": nil,
	} {
		got, err := f.store.Family(f.Context(), "", id)
		f.ok(err)
		f.equal("family of "+id, got, want)
	}
}
