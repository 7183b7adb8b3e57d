package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/plan/working"
	"github.com/unelide/unelide/internal/transcript"
)

// How files outlive a client's own compaction
//
// A client that compacts starts a new path from its summary, and the agent loses
// the text of every file. So that path inherits what the old one knew of them.
// Its first view gets a working set as an aside, which lasts until the first
// fold, and its folds go on from the same knowledge. The aside's record names
// the old path's leaf, so that the two can be joined again after a restart.

// inheritance is what a path has from the one that its summary stands for. Forks share it.
type inheritance struct {
	leaf  transcript.ID
	files working.Set // never read further: paths take a copy
}

// openingSummary gives the position of a summary that precedes the first reply, or -1.
func (p *Path) openingSummary() int {
	for i, e := range p.entries {
		if e.Compacts || slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Origin == transcript.Summary }) {
			return i
		}
		if e.Role == transcript.Assistant {
			break
		}
	}
	return -1
}

// MayInherit reports whether p opens with a summary, and has inherited nothing yet.
func (p *Path) MayInherit() bool { return p.inherited == nil && p.openingSummary() >= 0 }

// Predecessor gives the leaf of the path that p has yet to inherit from, if there
// is one. When p's summary is new, that is last, the leaf of the latest request.
func (p *Path) Predecessor(records []transcript.Record, call Call, last transcript.ID) (transcript.ID, bool) {
	if !p.MayInherit() {
		return transcript.ID{}, false
	}
	for _, r := range records {
		if _, on := p.places[r.Anchor]; on && r.Kind == transcript.FilesRecord {
			return r.Detail.Target, true
		}
	}
	_, on := p.places[last]
	return last, call.Sent <= p.openingSummary() && !on && !last.IsZero()
}

// Inherit makes the files of the predecessor, whose entries these are, known to the path.
func (p *Path) Inherit(entries []*transcript.Entry) {
	from := &inheritance{}
	if len(entries) > 0 {
		from.leaf = entries[len(entries)-1].ID
	}
	var before []*transcript.Entry
	for _, e := range entries {
		// A client may keep its last turns after the summary, and no edit must be applied twice.
		if len(p.replies) > 0 && e.Digest == p.entries[p.replies[0]].Digest {
			break
		}
		if e.HasPurged() {
			e = withoutPurged(e)
		}
		before = append(before, e)
	}
	from.files.Read(before)
	p.inherit(from)
}

func (p *Path) inherit(from *inheritance) { p.inherited, p.files = from, from.files.Successor() }

const inheritedLead = "[chat recall] The summary above stands for earlier turns, in which you worked on files."

// showInherited adds the working set to the first view of a path that has inherited one.
func (d *draft) showInherited() {
	p, section := d.path, WorkingSection()
	if p.inherited == nil || d.fold != nil || d.Mode == Marker || d.Sent > p.openingSummary() {
		return
	}
	at, ok := d.asidePlace()
	for _, asides := range d.asidesAt {
		ok = ok && !slices.ContainsFunc(asides, isFiles)
	}
	if !ok {
		return
	}
	left := d.room - d.total(d.shape) - d.textTokens(inheritedLead)
	text := section.Render(&Folding{draft: d, shape: d.shape, free: left}, min(share(left, section.Share), section.MostTokens))
	if text != "" && d.asideFits(at, inheritedLead+text) {
		d.addAside(at, transcript.FilesRecord, strconv.Itoa(d.Erasures), inheritedLead+text).Detail.Target = p.inherited.leaf
	}
}

func isFiles(r *transcript.Record) bool { return r.Kind == transcript.FilesRecord }
