// Package rival compares the planner with eino's reduction middleware on the
// same histories. It holds only tests and a benchmark, whose method is in
// docs/performance.md.
package rival
