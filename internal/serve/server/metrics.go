package server

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/unelide/unelide/internal/serve/proxy"
)

// metrics has no label that a client chooses, so none names an owner or a session.
type metrics struct {
	handler            http.Handler
	requests, refusals *prometheus.CounterVec
	toolCalls          prometheus.Counter
	open               prometheus.Gauge
	added              prometheus.Histogram
}

func newMetrics(stats func() proxy.Stats) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("unelide_", registry))
	total := func(name, help string, of func(proxy.Stats) int) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(of(stats())) })
	}
	total("tokens_in_total", "Input tokens that the full histories would have taken.", func(s proxy.Stats) int { return s.FullTokens })
	total("tokens_sent_total", "Input tokens sent to the provider.", func(s proxy.Stats) int { return s.SentTokens })
	total("tokens_cached_total", "Tokens sent that the provider read from its cache.", func(s proxy.Stats) int { return s.CachedTokens })
	total("folds_total", "Folds made.", func(s proxy.Stats) int { return s.Folds })
	total("recalls_total", "Calls to the recall tools that the proxy answered.", func(s proxy.Stats) int { return s.Recalls })
	total("fallbacks_total", "Requests sent without their planned view.", func(s proxy.Stats) int { return s.Fallbacks })

	m := &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests answered."},
			[]string{"route", "status"}),
		refusals: add.NewCounterVec(prometheus.CounterOpts{Name: "refusals_total", Help: "Requests refused for their token or a limit."},
			[]string{"reason"}),
		toolCalls: add.NewCounter(prometheus.CounterOpts{Name: "mcp_calls_total", Help: "Calls to the tools at /mcp."}),
		open:      add.NewGauge(prometheus.GaugeOpts{Name: "open_requests", Help: "Requests in progress."}),
		added: add.NewHistogram(prometheus.HistogramOpts{
			Name: "added_latency_seconds", Help: "Time that a request to a model spent on storing, planning and recalling.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}),
	}
	// A rate misses the first event of a series that did not start at zero.
	for _, reason := range []string{noToken.reason, storeDown.reason, serverBusy.reason, ownerBusy.reason, ownerFull.reason, tooLarge} {
		m.refusals.WithLabelValues(reason)
	}
	return m
}

func (m *metrics) observe(route string, status int, refused string, v *proxy.Visit) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	if refused != "" {
		m.refusals.WithLabelValues(refused).Inc()
	}
	if v.Session != "" {
		m.added.Observe(v.Added.Seconds())
	}
}
