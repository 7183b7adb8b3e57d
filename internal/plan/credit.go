package plan

// A provider that counts more than we estimate corrects the whole estimate. One
// that counts less is believed only about the text that it has counted: the next
// result may be denser, and the budget must still hold. What that text was
// overestimated by is a credit, which adds to the room until the view changes.

// takeCredit adds the credit for a correction under 1 to the room.
func (d *draft) takeCredit(correction float64) {
	if correction <= 0 || correction >= 1 || d.Sent == 0 || d.Ceiling > 0 {
		return
	}
	counted := d.FixedTokens + d.foldTokens()
	for _, i := range d.shown(d.shape) {
		if i < d.Sent {
			counted += d.tokensIn(d.shape, i)
		}
	}
	d.credit = share(counted, 1-correction)
	d.room += d.credit
}

// dropCredit comes before a fold, which takes the counted text out of view.
func (d *draft) dropCredit() { d.room, d.credit = d.room-d.credit, 0 }
