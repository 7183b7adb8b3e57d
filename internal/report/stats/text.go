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

// Columns names the cells of a row, after its name. Only real requests were sent or saved anything.
func (k Kind) Columns() []string {
	if k == Real {
		return []string{"Requests", "Sent", "Cached", "Saved", "Input cost", "Folds", "Recalls", "Fallbacks", "Spent", "Money saved"}
	}
	return []string{"Requests", "Would send", "Cached", "Would save", "Input cost", "Folds", "Recalls", "Fallbacks", "Would spend", "Money to save"}
}

// Cells gives the row's figures for people. A loss is called one.
func (r Row) Cells() []string {
	saved := textutil.Number(r.SavedTokens)
	if r.SavedTokens < 0 {
		saved = "lost " + textutil.Number(-r.SavedTokens)
	}
	spent, money := "-", "-"
	if r.Dollars != nil {
		spent, money = dollars(*r.Dollars), dollars(math.Abs(*r.SavedDollars))
		if *r.SavedDollars < 0 {
			money = "lost " + money
		}
	}
	return []string{
		textutil.Number(r.Requests), textutil.Number(r.SentTokens), textutil.Number(r.CachedTokens), saved, LessBy(r.SavedShare),
		strconv.Itoa(r.Folds), strconv.Itoa(r.Recalls), strconv.Itoa(r.Fallbacks), spent, money,
	}
}

func dollars(amount float64) string {
	if 0 < amount && amount < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

// LessBy words a share that was saved, or lost if it is negative.
func LessBy(share float64) string {
	size := fmt.Sprintf("%.0f%%", 100*math.Abs(share))
	switch {
	case share == 0:
		return "the same"
	case size == "0%":
		size = "<1%"
	}
	if share < 0 {
		return size + " more"
	}
	return size + " less"
}

// Sentence gives the row's main figures in words.
func (r Row) Sentence(kind Kind) string {
	verb, full := "would send", r.SentTokens+r.SavedTokens
	if kind == Real {
		verb = "sent"
	}
	return fmt.Sprintf("Unelide %s %s tokens in place of %s, which is %s, in %s with %s. The input costs %s.",
		verb, textutil.Number(r.SentTokens), textutil.Number(full), LessBy(float64(r.SavedTokens)/float64(max(1, full))),
		textutil.Count(r.Requests, "request"), textutil.Count(r.Folds, "fold"), LessBy(r.SavedShare))
}

// Notes explains what in the section could puzzle a reader.
func (s Section) Notes(pricesDate string) (notes []string) {
	if s.Kind == Shadow {
		notes = append(notes, "Nothing was saved: the provider got all "+textutil.Number(s.Total.SentTokens+s.Total.SavedTokens)+" tokens.")
	}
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
