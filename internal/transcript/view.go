package transcript

// View is what the model is sent, in order.
type View []Item

// Item is one entry of a view, or the text that a record puts between entries.
type Item struct {
	Entry    *Entry
	Position int // of Entry in its path

	Swaps        []Swap // events of Entry that are shown as other text
	DropThinking bool   // Entry goes without its thinking
	Moved        bool   // Entry is a system message that a fold put before a later reply

	// Record is set in place of Entry. Its text goes in the user's role.
	Record *Record
}

// Swap replaces all the content of one event, images too. A result keeps its
// call id and error flag.
type Swap struct {
	Event int // index into Entry.Events
	Text  string
}

// Untouched reports whether the item is an entry exactly as it came.
func (it Item) Untouched() bool {
	return it.Entry != nil && len(it.Swaps) == 0 && !it.DropThinking
}

// Text gives the text that the model sees for event i of the item's entry, and
// whether that is a swap.
func (it Item) Text(i int) (text string, swapped bool) {
	for _, s := range it.Swaps {
		if s.Event == i {
			return s.Text, true
		}
	}
	return it.Entry.Events[i].Text, false
}
