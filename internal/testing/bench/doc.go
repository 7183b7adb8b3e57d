// Package bench times the proxy and the library beside their baselines, on
// histories built from the corpus. docs/performance.md has the results.
package bench
