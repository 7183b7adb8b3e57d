//go:build linux

package faults_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/testenv"
)

func twoReplicas(t *testing.T) (r *rig, urls [2]string) {
	t.Helper()
	r = newRig(t, testenv.Postgres(t))
	for i := range urls {
		urls[i], _ = r.serve()
	}
	return r, urls
}

func TestAConversationThatHopsGetsTheSameBytesFromEachReplica(t *testing.T) {
	r, replicas := twoReplicas(t)
	a, hops := r.agent(1), random(0)
	for turn := range 60 {
		// Some turns reach only one replica, so the other falls behind.
		first := hops.IntN(2)
		var other []view
		if hops.IntN(3) == 0 && turn%a.recallEvery != 0 {
			var err error
			other, err = a.send(replicas[1-first])
			must(t, err)
		}
		r.work(a, replicas[first], 1)
		if other != nil && !slices.Equal(other[0], a.last) {
			t.Fatalf("turn %d: one replica sent\n%.200s\nand the other\n%.200s", turn, other[0], a.last)
		}
	}
	if a.folds < 3 || a.recalls < 3 {
		t.Errorf("got %d folds and %d recalls, want several of each", a.folds, a.recalls)
	}
	r.wantStored(a)
	r.run("check")
}

func TestReplicasThatRaceToFoldUseOneRecord(t *testing.T) {
	r, replicas := twoReplicas(t)
	a := r.agent(1)
	a.recallEvery = 0
	for turn := range 60 {
		var views [2][]view
		var errs [2]error
		var racing sync.WaitGroup
		for i, url := range replicas {
			racing.Go(func() { views[i], errs[i] = a.send(url) })
		}
		racing.Wait()
		must(t, errs[0])
		must(t, errs[1])
		if !slices.Equal(views[0][0], views[1][0]) {
			t.Fatalf("turn %d: one replica sent\n%.200s\nand the other\n%.200s", turn, views[0][0], views[1][0])
		}
		must(t, a.accept(views[0][0]))
		a.advance()
	}
	r.inspect(func(s store.Store) {
		session, err := s.Session(t.Context(), "", a.name)
		must(t, err)
		if session.Folds != a.folds || a.folds < 3 {
			t.Errorf("got %d stored folds for the %d that the provider saw, want one each, and several", session.Folds, a.folds)
		}
	})
	r.run("check")
}

func TestReplicasThatStartTogetherOnAnEmptyDatabaseAllComeUp(t *testing.T) {
	r := newRig(t, testenv.Postgres(t))
	var starting sync.WaitGroup
	for i := range 6 {
		starting.Go(func() {
			t.Run(fmt.Sprint("replica ", i), func(t *testing.T) {
				r := *r
				r.TB = t
				url, _ := r.serve()
				a := r.agent(i)
				r.work(a, url, 2)
				r.wantStored(a)
			})
		})
	}
	starting.Wait()
	r.run("check")
}
