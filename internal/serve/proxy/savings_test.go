package proxy_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// billed is what the provider's own usage comes to, in tokens at the list price.
func (r *rig) billed() (cost float64) {
	for _, x := range r.provider.Log() {
		u := x.Usage
		cost += 0.1*float64(u.CacheRead) + 1.25*float64(u.CacheWrite) + float64(u.Prompt-u.CacheRead-u.CacheWrite)
	}
	return cost
}

func TestTheStatedSavingIsWithinThreePointsOfTheTrueOne(t *testing.T) {
	testenv.Slow(t)
	const lifetime = 3 * time.Second
	for _, api := range []string{"anthropic", "chat"} {
		for _, client := range []string{"appends", "clears", "pauses"} {
			t.Run(api+","+client, func(t *testing.T) {
				t.Parallel()
				run := func(shadow bool) *rig {
					r := newRig(t, api, false, func(c *proxy.Config, _ *fake.Config) {
						c.Shadow, c.Settings.Budget = shadow, 2*rigBudget
						if client == "pauses" {
							c.Settings.CacheLifetime = lifetime
						}
					})
					change := rewrites[client]
					if client == "pauses" {
						change = func(all []string, _ []int, n int) []string {
							if n%17 == 16 {
								time.Sleep(lifetime)
								r.provider.ExpireCache()
							}
							return all
						}
					}
					r.rewrite("s", change)
					return r
				}
				with, without := run(false), run(true)
				db := with.engine.Store()
				report := orFail(stats.Of(t.Context(), db, orFail(db.Sessions(t.Context(), ""))(t), stats.Options{}))(t)
				stated, truth := report.Sections[0].Total.SavedShare, 1-with.billed()/without.billed()
				t.Logf("stated %.1f%%, true %.1f%%", 100*stated, 100*truth)
				if math.Abs(stated-truth) > 0.03 {
					t.Error("they are over three points apart")
				}
			})
		}
	}
}

func TestStatsKeepRealAndShadowApartAndCountRecall(t *testing.T) {
	r := newRig(t, "chat", false)
	r.agent("real").work(2).recalled(searchCall("walrus"))
	r.config.Shadow = true
	r.restart()
	r.agent("watched").work(3)
	r.engine.Flush()
	db := r.engine.Store()
	report := orFail(stats.Of(t.Context(), db, orFail(db.Sessions(t.Context(), ""))(t), stats.Options{By: "model"}))(t)
	if len(report.Sections) != 2 || report.Sections[1].Kind != stats.Shadow || report.Sections[1].Total.Requests != 3 {
		t.Fatalf("got %+v, want a real section and a shadow one of 3 requests", report.Sections)
	}
	row := report.Sections[0].Rows[0]
	if row.Name != "gpt-5.5" || row.Requests != 4 || row.Recalls != 1 || *row.SavedDollars >= 0 || !slices.ContainsFunc(row.Cells(), func(c string) bool { return c[0] == 'l' }) {
		t.Errorf("got %+v, shown as %q, want 4 requests, one recall and a loss", row, row.Cells())
	}
}
