package source

// claudeTree turns Claude Code's parent links into branches.
//
// The links alone would lose results: parallel calls fork them, and parents go
// missing. So a record joins the end of the branch that its parent is on, and
// only a rewind, which is a second prompt under one parent, starts a branch.
type claudeTree struct {
	draft   *draft
	live    *branch
	places  map[string]place // by uuid; bookkeeping has the place of its parent
	forks   map[*node]fork   // by the parent that a prompt named
	prompts int              // how many there have been, the client's meta ones aside
	session string           // of the latest message
	linked  bool             // a message has named a parent, so naming none means the root
}

// branch is a run of entries in file order.
type branch struct {
	from place // its last entry in common with an older branch
	tip  *node
}

// place is an entry on a branch. The zero value is the root.
type place struct {
	node   *node
	branch *branch
}

// fork is where the first prompt under some parent was put.
type fork struct {
	at      place
	prompts int // claudeTree.prompts before it
}

func newClaudeTree(d *draft) claudeTree {
	return claudeTree{draft: d, live: &branch{}, places: map[string]place{}, forks: map[*node]fork{}}
}

func (t *claudeTree) tip() place { return place{t.draft.tip, t.live} }

// parentOf finds the conversation entry that a record follows.
func (t *claudeTree) parentOf(o object) place {
	if o.isNull("parentUuid") {
		return place{}
	}
	if p, ok := t.places[o.text("parentUuid")]; ok {
		return p
	}
	return t.tip()
}

// moveTo puts the draft's tip where the message o belongs.
func (t *claudeTree) moveTo(o object, prompt bool) {
	parent := t.parentOf(o)
	first, forked := t.forks[parent.node]
	session := claudeSession(o)
	switch {
	case prompt && parent.node == nil && session != t.session:
		t.live = &branch{}
	case prompt && forked && first.prompts < t.prompts && (parent.node != nil || t.linked):
		t.live = &branch{from: first.at, tip: first.at.node}
	case !t.isLive(parent):
		t.live = parent.branch
	}
	t.draft.tip, t.session = t.live.tip, session
	if prompt {
		t.forks[parent.node] = fork{t.tip(), t.prompts}
		if !o.flag("isMeta") {
			t.prompts++
		}
	}
}

// isLive reports whether p lies on the way from the root to the tip.
func (t *claudeTree) isLive(p place) bool {
	if p.node == nil {
		return true
	}
	for at := t.tip(); at.node.length() >= p.node.depth; at = at.branch.from {
		if at.branch == p.branch {
			return true
		}
	}
	return false
}

// extend notes that o has become the draft's tip.
func (t *claudeTree) extend(o object) {
	t.live.tip = t.draft.tip
	t.linked = t.linked || o.text("parentUuid") != ""
	t.markTip(o)
}

// markTip makes the children of o follow the tip.
func (t *claudeTree) markTip(o object) { t.mark(o, t.tip()) }

// pass lets a chain run through the bookkeeping record o.
func (t *claudeTree) pass(o object) { t.mark(o, t.parentOf(o)) }

func (t *claudeTree) mark(o object, p place) {
	if uuid := o.text("uuid"); uuid != "" {
		t.places[uuid] = p
	}
}

// since counts the live entries from the one named uuid to the tip.
func (t *claudeTree) since(uuid string) int {
	p := t.places[uuid]
	if p.node == nil || !t.isLive(p) {
		return 0
	}
	return t.draft.tip.depth - p.node.depth + 1
}
