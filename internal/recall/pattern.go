package recall

import (
	"context"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	patternBytes = 1000
	// patternSteps bounds the work for one character. A counted repeat takes a
	// step or two for each count.
	patternSteps = 10_000
	// longestLead is also the highest count that a repeat may state.
	longestLead = 1000
)

// A pattern is a regular expression whose search can be stopped.
//
// Models ask for context by opening with a repeat, as in .{0,500}needle. Package
// regexp would keep 500 attempts alive at every character. So the rest is found
// first, and that lead is then matched backwards from it.
type pattern struct {
	lead        *syntax.Regexp // the class that is repeated, or nil
	least, most int

	rest *regexp.Regexp
	// resumed is any one character and then rest. Starting a search a character
	// early lets ^ and \b see what comes before the middle of a line.
	resumed *regexp.Regexp
}

func compilePattern(expr string) (*pattern, error) {
	if len(expr) > patternBytes {
		return nil, invalid("pattern", "it is longer than %d bytes", patternBytes)
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, invalid("pattern", `%s in %s; put \ before punctuation to match it as it is`, bad.Code, quote(bad.Expr))
	}
	if err != nil {
		return nil, err
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > patternSteps {
		return nil, invalid("pattern", "it repeats too much; use smaller counts")
	}
	p := &pattern{}
	rest := p.takeLead(tree).String()
	p.rest, err = regexp.Compile(rest)
	if err == nil {
		p.resumed, err = regexp.Compile(`(?s:.)(?:` + rest + `)`)
	}
	if err != nil {
		return nil, invalid("pattern", "it is too complex")
	}
	return p, nil
}

// takeLead notes the repeated class that tree opens with, if any, and gives the rest.
func (p *pattern) takeLead(tree *syntax.Regexp) *syntax.Regexp {
	tree = ungrouped(tree)
	if tree.Op != syntax.OpConcat {
		return tree
	}
	repeat := ungrouped(tree.Sub[0])
	least, most := repeat.Min, repeat.Max
	switch repeat.Op {
	case syntax.OpRepeat:
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		least, most = 1, -1
	default:
		return tree
	}
	class := ungrouped(repeat.Sub[0])
	if !slices.Contains([]syntax.Op{syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpCharClass}, class.Op) {
		return tree
	}
	if most < 0 {
		most = longestLead
	}
	p.lead, p.least, p.most = class, least, most
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: tree.Sub[1:]}
}

func ungrouped(tree *syntax.Regexp) *syntax.Regexp {
	for tree.Op == syntax.OpCapture {
		tree = tree.Sub[0]
	}
	return tree
}

// matches reports whether line has a match. If ctx has ended, the answer means nothing.
func (p *pattern) matches(ctx context.Context, line string) bool {
	if len(line) <= longLineBytes && p.least == 0 {
		return p.rest.MatchString(line)
	}
	_, _, ok := p.find(ctx, line, 0)
	return ok
}

// find gives the first match whose part after the lead starts at from or later.
func (p *pattern) find(ctx context.Context, line string, from int) (start, end int, ok bool) {
	for ctx.Err() == nil {
		at, end, ok := p.findRest(ctx, line, from)
		if !ok {
			break
		}
		if start, ok := p.leadStart(line[:at]); ok {
			return start, end, true
		}
		from = nextChar(line, at)
	}
	return 0, 0, false
}

func (p *pattern) findRest(ctx context.Context, line string, from int) (start, end int, ok bool) {
	if from > len(line) {
		return 0, 0, false
	}
	prefix, _ := p.rest.LiteralPrefix()
	skip := strings.Index(line[from:], prefix)
	if skip < 0 {
		return 0, 0, false
	}
	from += skip
	re := p.rest
	if from > 0 {
		_, size := utf8.DecodeLastRuneInString(line[:from])
		re, from = p.resumed, from-size
	}
	m := re.FindReaderIndex(&stoppableReader{ctx: ctx, text: line[from:]})
	if m == nil {
		return 0, 0, false
	}
	start, end = from+m[0], from+m[1]
	if re == p.resumed {
		start = nextChar(line, start)
	}
	return start, end, true
}

// leadStart matches as much of the lead as it can at the end of before.
func (p *pattern) leadStart(before string) (start int, ok bool) {
	count := 0
	for ; count < p.most && before != ""; count++ {
		r, size := utf8.DecodeLastRuneInString(before)
		if p.lead.Op == syntax.OpCharClass && !inRanges(p.lead.Rune, r) {
			break
		}
		before = before[:len(before)-size]
	}
	return len(before), count >= p.least
}

// inRanges takes the first and last character of each range, in order.
func inRanges(ranges []rune, r rune) bool {
	i, found := slices.BinarySearch(ranges, r)
	return found || i%2 == 1
}

// nextChar is past the end of line if i is at its end.
func nextChar(line string, i int) int {
	_, size := utf8.DecodeRuneInString(line[i:])
	return i + max(size, 1)
}

// stoppableReader ends early when its context does. Package regexp has no other
// way to stop a search.
type stoppableReader struct {
	ctx  context.Context
	text string
	read int
}

func (s *stoppableReader) ReadRune() (r rune, size int, err error) {
	s.read++
	if s.text == "" || s.read%256 == 0 && s.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(s.text)
	s.text = s.text[size:]
	return r, size, nil
}
