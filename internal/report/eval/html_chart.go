package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// chart is a plot in the units of its SVG, with y growing downwards.
type chart struct {
	Left, Right, Top, Bottom float64
	X, Y                     []tick
	Dots                     []dot
	Lines                    []line
	Budget                   float64

	maxX, maxY float64
}

type tick struct {
	At    float64
	Label string
}

type dot struct {
	Figures
	X, Y, LabelY float64
}

type line struct {
	Policy Policy
	Path   string
}

func (c *chart) x(v float64) float64 { return tenths(c.Left + (c.Right-c.Left)*v/c.maxX) }
func (c *chart) y(v float64) float64 { return tenths(c.Bottom - (c.Bottom-c.Top)*v/c.maxY) }

func tenths(v float64) float64 { return math.Round(10*v) / 10 }

// ticks marks round values from 0 to limit, in at most so many steps.
func ticks(limit float64, steps int, place func(float64) float64, label func(float64) string) []tick {
	rough := limit / float64(steps)
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	multiples := []float64{1, 2, 5, 10, 20}
	step := unit * multiples[slices.IndexFunc(multiples, func(m float64) bool { return m*unit >= rough })]
	var marks []tick
	for i := 0.0; i*step <= limit; i++ {
		marks = append(marks, tick{place(i * step), label(i * step)})
	}
	return marks
}

func plain(v float64) string { return fmt.Sprintf("%.6g", v) }

func thousands(v float64) string {
	if v < 1000 {
		return plain(v)
	}
	return plain(v/1000) + "k"
}

// scatter plots blind edits against paged cost.
func (r *Report) scatter() chart {
	const labelWidth, labelHeight = 190, 19
	c := chart{Left: 60, Right: 960, Top: 14, Bottom: 330, maxX: 1, maxY: 0.01}
	for _, f := range r.Policies {
		c.maxX, c.maxY = max(c.maxX, 1.35*f.PagedCost), max(c.maxY, 1.25*f.BlindEdits)
	}
	c.X = ticks(c.maxX, 10, c.x, plain)
	c.Y = ticks(c.maxY, 7, c.y, func(v float64) string { return plain(100*v) + "%" })
	for _, f := range r.Policies {
		c.Dots = append(c.Dots, dot{Figures: f, X: c.x(f.PagedCost), Y: c.y(f.BlindEdits)})
	}
	// From the bottom up, each label rises until it is clear of those below.
	slices.SortStableFunc(c.Dots, func(a, b dot) int { return int(10 * (b.Y - a.Y)) })
	for i := range c.Dots {
		d := &c.Dots[i]
		d.LabelY = min(d.Y, c.Bottom-12)
		for _, below := range c.Dots[:i] {
			if math.Abs(below.X-d.X) < labelWidth {
				d.LabelY = tenths(min(d.LabelY, below.LabelY-labelHeight))
			}
		}
	}
	return c
}

// timeline plots one session's prompt size at each request.
func (r *Report) timeline(s Trace) chart {
	c := chart{Left: 36, Right: 300, Top: 8, Bottom: 132, maxX: float64(max(1, len(s.Tokens[Full])-1)), maxY: 1.1 * float64(max(1, r.Budget))}
	for _, sizes := range s.Tokens {
		for _, size := range sizes {
			c.maxY = max(c.maxY, float64(size))
		}
	}
	c.X, c.Y = ticks(c.maxX, min(5, int(c.maxX)), c.x, plain), ticks(c.maxY, 4, c.y, thousands)
	c.Budget = c.y(float64(r.Budget))
	for _, f := range r.Policies {
		if sizes := s.Tokens[f.Policy]; len(sizes) > 0 {
			c.Lines = append(c.Lines, line{f.Policy, c.path(sizes)})
		}
	}
	return c
}

// path keeps the lowest and highest size of each stretch, so that a long
// session stays small and still shows every fold.
func (c *chart) path(sizes []int) string {
	const stretches = 200
	var b strings.Builder
	fmt.Fprintf(&b, "M%g %g", c.x(0), c.y(float64(sizes[0])))
	first := 0
	for part := range slices.Chunk(sizes, 1+len(sizes)/stretches) {
		low, high := slices.Index(part, slices.Min(part)), slices.Index(part, slices.Max(part))
		for _, i := range slices.Compact([]int{min(low, high), max(low, high)}) {
			fmt.Fprintf(&b, "L%g %g", c.x(float64(first+i)), c.y(float64(part[i])))
		}
		first += len(part)
	}
	return b.String()
}
