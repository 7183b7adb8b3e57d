package terms

import (
	"strings"
	"sync"
)

// Stop reports whether a word in lower case says nothing of what a question is about.
func Stop(word string) bool { return strings.Contains(stopWords, " "+word+" ") }

// Keywords gives the different terms of text, less those of stop words.
func Keywords(text string) map[string]bool {
	set, stop := map[string]bool{}, stopTerms()
	for term := range strings.FieldsSeq(string(Index(text))) {
		if !stop[term] {
			set[term] = true
		}
	}
	return set
}

var stopTerms = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for term := range strings.FieldsSeq(gap + string(Index(stopWords))) {
		set[term] = true
	}
	return set
})

// stopWords can be rare in a short chat, and still mean nothing.
const stopWords = " a an as at be by do i if in is it me my no of on or so to us we " +
	"about after again all also and any are back been before but can could did does earlier for from get had has have " +
	"her him his how into its just know let like more need not now one our out please remember remind said say she should some " +
	"tell than thanks that the their them then there they this told was were what when where which who why will with would yes you your " +
	"am being doing else ever he may might much must other ours shall such these those very whether while whom whose "
