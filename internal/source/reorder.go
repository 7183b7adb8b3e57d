package source

import "github.com/unelide/unelide/internal/transcript"

// moveEarlyResults moves each result that was stored before its call to the
// end of the reply that makes the call.
func (d *draft) moveEarlyResults() {
	early := d.earlyResults()
	if len(early) == 0 {
		return
	}
	after := map[*node][]*node{}
	for _, n := range d.nodes {
		if reply := early[n]; reply != nil {
			after[reply] = append(after[reply], n)
		}
	}
	// What followed a node now follows its heir.
	heirs := map[*node]*node{}
	heir := func(n *node) *node {
		if h, ok := heirs[n]; ok {
			return h
		}
		return n
	}
	nodes := make([]*node, 0, len(d.nodes))
	for _, n := range d.nodes {
		n.parent = heir(n.parent)
		if early[n] != nil {
			heirs[n] = n.parent
			continue
		}
		nodes = append(nodes, n)
		for _, result := range after[n] {
			result.parent, heirs[n] = heir(n), result
			nodes = append(nodes, result)
		}
	}
	d.nodes, d.tip = nodes, heir(d.tip)
}

// earlyResults maps each entry that holds an early result to the last entry of
// the reply that it answers. Ids repeat, so a result counts as early only if no
// call is open before it and the later call gets no result of its own.
func (d *draft) earlyResults() map[*node]*node {
	open := map[string][]*node{}
	orphans := map[string]*node{}
	claims := map[string]*node{} // by id, the first call after the orphan
	for _, n := range d.nodes {
		for i := range n.Events {
			ev := &n.Events[i]
			switch id := ev.CallID; {
			case id == "":
			case ev.Kind == transcript.Call:
				open[id] = append(open[id], n)
				if orphan := orphans[id]; orphan != nil && orphan != n && claims[id] == nil {
					claims[id] = n
				}
			case ev.Kind == transcript.Result && len(open[id]) > 0:
				open[id] = open[id][:len(open[id])-1]
			case ev.Kind == transcript.Result && claims[id] == nil:
				orphans[id] = n
			}
		}
	}
	if len(claims) == 0 {
		return nil
	}
	ends := d.replyEnds()
	early := map[*node]*node{}
	for _, n := range d.nodes {
		for i := range n.Events {
			id := n.Events[i].CallID
			if call := claims[id]; orphans[id] == n && len(open[id]) > 0 && open[id][0] == call && ends[n] == nil {
				early[n] = ends[call]
			}
		}
	}
	return early
}

// replyEnds maps each of the model's entries to the last entry of its reply.
func (d *draft) replyEnds() map[*node]*node {
	ends := map[*node]*node{}
	for i := len(d.nodes) - 1; i >= 0; i-- {
		n := d.nodes[i]
		if n.Role != transcript.Assistant {
			continue
		}
		if ends[n] == nil {
			ends[n] = n
		}
		if p := n.parent; p != nil && n.Continues(p.Entry, true) {
			ends[p] = ends[n]
		}
	}
	return ends
}
