package stats

import (
	"fmt"
	"math"
	"strconv"

	"github.com/unelide/unelide/internal/text/textutil"
)

// Heading says what a section's figures are.
func (k Kind) Heading() string {
	switch k {
	case Shadow:
		return "Shadow: the full history was sent, and this is what the view would have done"
	case Simulated:
		return "Simulated: these sessions did not go through Unelide, and this is what it would have done"
	}
	return "Through Unelide"
}

// Columns names the cells of a row, after its name.
var Columns = []string{"Requests", "Sent", "Cached", "Saved", "Input cost", "Folds", "Recalls", "Fallbacks", "Spent", "Money saved"}

// Cells gives the row's figures for people. A loss is called one.
func (r Row) Cells() []string {
	saved := textutil.Number(r.SavedTokens)
	if r.SavedTokens < 0 {
		saved = "lost " + textutil.Number(-r.SavedTokens)
	}
	change := fmt.Sprintf("%.0f%% less", 100*r.SavedShare)
	if r.SavedShare < 0 {
		change = fmt.Sprintf("%.0f%% more", -100*r.SavedShare)
	}
	spent, money := "-", "-"
	if r.Dollars != nil {
		spent, money = fmt.Sprintf("$%.2f", *r.Dollars), fmt.Sprintf("$%.2f", math.Abs(*r.SavedDollars))
		if *r.SavedDollars < 0 {
			money = "lost " + money
		}
	}
	return []string{
		textutil.Number(r.Requests), textutil.Number(r.SentTokens), textutil.Number(r.CachedTokens), saved, change,
		strconv.Itoa(r.Folds), strconv.Itoa(r.Recalls), strconv.Itoa(r.Fallbacks), spent, money,
	}
}

// Notes explains what in the section could puzzle a reader.
func (s Section) Notes(pricesDate string) (notes []string) {
	if s.Total.Dollars != nil {
		notes = append(notes, "Money is for input tokens, at your own prices or the list prices of "+pricesDate+".")
	}
	if n := s.Total.UnpricedRequests; n > 0 {
		notes = append(notes, "No money is shown for "+textutil.Count(n, "request")+" to a model without a price: set one with --price.")
	}
	if s.Total.SavedShare < 0 {
		notes = append(notes, "The recall tools add to every request, and a fold is cached anew, so a short session costs more than it saves.")
	}
	return notes
}
