package anthropic

import (
	"bytes"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// A citation names its source by counting the sources in the request that the model
// was sent. That may have been an earlier view, so its number says nothing once a
// source may have left. It then stays only if its own words tell which source it means.

// source is a document or search result in a view.
type source struct {
	block rawjson.Object
	text  string // without white space; empty for a PDF
}

// sources are those so far in a view, by the type of their blocks.
type sources map[string][]source

var sourceTypes = []string{"document", "search_result", "web_search_result"}

// mendCitations renumbers or strips the citations whose sources have moved or left.
// A message's fate depends only on what precedes it, so the prefix stays stable.
func mendCitations(view transcript.View, messages [][]byte) {
	// Only replies cite, which spares a search of the results and the fold.
	cites := func(i int) bool {
		return view[i].Entry != nil && view[i].Entry.Role == transcript.Assistant && bytes.Contains(messages[i], []byte(`"cited_text"`))
	}
	first := 0
	for first < len(view) && !cites(first) {
		first++
	}
	if first == len(view) {
		return
	}
	seen := sources{}
	moved := false               // some source may have left before this message
	var foldAnchor transcript.ID // set up to the last reply that was written before the fold
	for i, it := range view {
		if it.Record != nil && it.Record.Kind == transcript.FoldRecord {
			moved, foldAnchor = true, it.Record.Anchor
		}
		if it.Entry == nil || messages[i] == nil {
			continue
		}
		moved = moved || len(it.Swaps) > 0
		message := rawjson.AsObject(messages[i])
		seen.add(message.Get("content"))
		if moved && cites(i) {
			messages[i] = seen.mend(message, foldAnchor.IsZero())
		}
		if it.Entry.ID == foldAnchor {
			foldAnchor = transcript.ID{}
		}
	}
}

// add finds the sources in content, and in the results that it holds.
func (s sources) add(content []byte) {
	blocks := codec.Blocks(content)
	if one := rawjson.AsObject(content); one.Has("type") { // as a fetched page is held
		blocks = append(blocks, one)
	}
	for _, block := range blocks {
		if kind := block.Text("type"); slices.Contains(sourceTypes, kind) {
			s[kind] = append(s[kind], source{block, squeezed(codec.Block(block).Text)})
		} else {
			s.add(block.Get("content"))
		}
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// mend rewrites a message's citations. A recent one was written after the fold.
func (s sources) mend(message rawjson.Object, recent bool) []byte {
	blocks, changed := rawjson.AsArray(message.Get("content")), false
	for i, raw := range blocks {
		block := rawjson.AsObject(raw)
		old := rawjson.AsArray(block.Get("citations"))
		var kept [][]byte
		for _, citation := range old {
			if placed := s.place(rawjson.AsObject(citation), recent); placed != nil {
				kept = append(kept, placed)
			}
		}
		switch {
		case slices.EqualFunc(kept, old, bytes.Equal):
		case kept == nil:
			blocks[i], changed = block.Delete("citations").Raw, true
		default:
			blocks[i], changed = block.Set("citations", rawjson.Array(kept...)).Raw, true
		}
	}
	if !changed {
		return message.Raw
	}
	return message.Set("content", rawjson.Array(blocks...)).Raw
}

// place gives the citation with its source's number in the view, or nil if that is not there.
func (s sources) place(citation rawjson.Object, recent bool) []byte {
	kind, key := "document", "document_index"
	switch {
	case citation.Text("type") == "web_search_result_location":
		if recent || slices.ContainsFunc(s["web_search_result"], func(r source) bool { return r.block.Text("url") == citation.Text("url") }) {
			return citation.Raw
		}
		return nil
	case citation.Has("search_result_index"):
		kind, key = "search_result", "search_result_index"
	case !citation.Has(key):
		return citation.Raw
	}
	title, quoted := citation.Text("document_title")+citation.Text("title"), squeezed(citation.Text("cited_text"))
	// A PDF's text is out of our sight, so only a title can identify one.
	identifies := func(r source) bool {
		return r.block.Text("title") == title && (r.text == "" && title != "" || r.text != "" && strings.Contains(r.text, quoted))
	}
	if n, ok := rawjson.Int(citation.Get(key)); ok && n >= 0 && n < len(s[kind]) {
		if r := s[kind][n]; identifies(r) || recent && r.block.Text("title") == title {
			return citation.Raw
		}
	}
	if n := slices.IndexFunc(s[kind], identifies); n >= 0 {
		return citation.Set(key, codec.Number(n)).Raw
	}
	return nil
}
