package doctor

import (
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	pageWidth = 80
	barWidth  = 28
)

// style is a terminal's code for a look.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	yellow style = "1;33"
	cyan   style = "36"
)

// page lays out text for a terminal. Whatever it is given stays text.
type page struct {
	strings.Builder
	colour bool
}

func (p *page) put(s style, text string) {
	text = textutil.Printable(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text))
	if p.colour && s != plain && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.WriteString(text)
}

func (p *page) heading(title, aside string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.put(bold, title)
	if aside != "" {
		p.put(dim, "  "+aside)
	}
	p.WriteString("\n")
}

// wrap writes a paragraph after lead, and lines the rest of it up under its start.
func (p *page) wrap(s style, lead, text string) {
	p.put(s, lead)
	indent := textutil.Chars(lead)
	at := indent
	for i, word := range words(text) {
		n := textutil.Chars(word)
		if i > 0 && at+1+n > pageWidth {
			p.WriteString("\n" + strings.Repeat(" ", indent))
			at = indent
		} else if i > 0 {
			p.WriteString(" ")
			at++
		}
		p.put(plain, word)
		at += n
	}
	p.WriteString("\n")
}

// words keeps a command in backticks whole, so that it can be copied.
func words(text string) []string {
	var all []string
	for _, word := range strings.Fields(text) {
		if last := len(all) - 1; last >= 0 && strings.Count(all[last], "`")%2 == 1 {
			all[last] += " " + word
		} else {
			all = append(all, word)
		}
	}
	return all
}

// column says how a table shows its cells.
type column struct {
	style style
	right bool
}

var (
	names   = column{}
	numbers = column{right: true}
	remarks = column{style: dim}
)

func (p *page) table(rows [][]string, columns ...column) {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], textutil.Chars(textutil.Printable(cell)))
		}
	}
	for _, row := range rows {
		gap := 0 // written only before text, so that no line ends in spaces
		for i, cell := range row {
			before, after := 0, widths[i]-textutil.Chars(textutil.Printable(cell))
			if columns[i].right {
				before, after = after, before
			}
			gap += 2 + before
			if cell != "" {
				p.WriteString(strings.Repeat(" ", gap))
				p.put(columns[i].style, cell)
				gap = 0
			}
			gap += after
		}
		p.WriteString("\n")
	}
}

// bar draws part of most in eighths of a character, and never as nothing.
func bar(part, most int) string {
	eighths := max(1, 8*barWidth*part/most)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
