package web

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	chartColumns = 400 // a longer session is thinned to two points a column
	foldGap      = 2.0 // percent of the width between two folds that are drawn
	// Past this ratio of full history to sent, a linear scale flattens what was sent.
	linearRatio = 12
)

// point is one request's tokens.
type point struct{ Request, Full, Sent, Cached int }

// chart is drawn in percent of its width and height, so it fits any screen.
type chart struct {
	Full, Sent, Cached string // the points of a line
	Requests           int
	Samples            string // for the script's tooltip
	Across, Up, Folds  []mark
	Budget, Current    mark
	Root               bool // the scale is the square root
	Thinned            bool // some folds are not drawn
}

type mark struct {
	At    string
	Value int
}

func draw(points []point, folds []int, budget, current int) chart {
	c := chart{Requests: len(points)}
	top, sent := 1, 1
	for _, p := range points {
		top, sent = max(top, p.Full, p.Sent), max(sent, p.Sent)
	}
	c.Root = top > linearRatio*sent
	top += top / 10 // room for the folds' marks
	step := roundStep(top, 5)
	y := func(tokens int) float64 {
		if c.Root {
			return 100 - 100*math.Sqrt(share(tokens, top))
		}
		return 100 - 100*share(tokens, top)
	}
	x := func(request int) float64 { return 100 * share(request-1, len(points)-1) }
	at := func(position float64, value int) mark { return mark{fmt.Sprintf("%.2f%%", position), value} }

	var full, view, cached, samples strings.Builder
	plot := func(x float64, p point) {
		fmt.Fprintf(&full, "%.2f,%.2f ", x, y(p.Full))
		fmt.Fprintf(&view, "%.2f,%.2f ", x, y(p.Sent))
		fmt.Fprintf(&cached, "%.2f,%.2f ", x, y(p.Cached))
	}
	for _, p := range thin(points) {
		plot(x(p.Request), p)
		fmt.Fprintf(&samples, "%d,%d,%d,%d ", p.Request, p.Full, p.Sent, p.Cached)
	}
	if len(points) == 1 {
		plot(100, points[0])
	}
	c.Full, c.Sent, c.Cached, c.Samples = full.String(), view.String(), cached.String(), samples.String()

	for tokens := 0; tokens <= top; tokens += step {
		c.Up = append(c.Up, at(y(tokens), tokens))
	}
	step = roundStep(len(points), 6)
	for request := step; request <= len(points); request += step {
		c.Across = append(c.Across, at(x(request), request))
	}
	last := -foldGap
	for _, i := range folds {
		if x(i+1)-last < foldGap {
			c.Thinned = true
			continue
		}
		last = x(i + 1)
		c.Folds = append(c.Folds, at(last, i+1))
	}
	if budget <= top {
		c.Budget = at(y(budget), budget)
	}
	c.Current = at(x(current+1), current+1)
	return c
}

// roundStep gives the least round step that covers span in so many steps.
func roundStep(span, steps int) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if digit*power*steps >= span {
				return digit * power
			}
		}
	}
}

// thin keeps the ends, and the smallest and largest request of each column, so
// that no peak is lost.
func thin(points []point) []point {
	if len(points) <= 2*chartColumns {
		return points
	}
	bySent := func(a, b point) int { return a.Sent - b.Sent }
	kept := []point{points[0], points[len(points)-1]}
	for column := range slices.Chunk(points, (len(points)+chartColumns-1)/chartColumns) {
		kept = append(kept, slices.MinFunc(column, bySent), slices.MaxFunc(column, bySent))
	}
	slices.SortFunc(kept, func(a, b point) int { return a.Request - b.Request })
	return slices.Compact(kept)
}
