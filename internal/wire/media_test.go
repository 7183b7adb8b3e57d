package wire_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func TestAPDFIsEstimatedByItsPages(t *testing.T) {
	pages := "<</Type/Pages/Count 3>>" + strings.Repeat("<</Type /Page/Parent 1 0 R>>", 3)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(pages))
	_ = w.Close()
	scan := strings.Repeat("x", 2<<20)
	for name, body := range map[string]string{
		"plain":   pages + scan,
		"packed":  "<</Type/ObjStm/Filter/FlateDecode>>stream\r\n" + packed.String() + "\nendstream" + scan,
		"edited":  pages + pages,
		"outline": pages + "<</Type/Outlines/Count 40>>",
	} {
		message := fmt.Sprintf(`{"role":"user","content":[{"type":"input_file","file_data":"data:application/pdf;base64,%s"}]}`,
			base64.StdEncoding.EncodeToString([]byte("%PDF-1.7\n"+body)))
		e, err := wire.Decode("responses", []byte(message))
		if err != nil {
			t.Fatal(err)
		}
		if ev := e.Events[0]; ev.Documents != 1 || ev.OpaqueTokens != 3*2700 {
			t.Errorf("%s: got %d documents of %d tokens, want one of three pages", name, ev.Documents, ev.OpaqueTokens)
		}
	}
}

func TestMediaAreFoundInAClientsOwnRecord(t *testing.T) {
	for _, raw := range []string{
		`{"message":{"content":[{"type":"image","data":"cGljdHVyZQ==","mimeType":"image/png"}]}}`,
		`{"message":{"parts":[{"inlineData":{"mimeType":"image/png","data":"cGljdHVyZQ=="}}]}}`,
		`{"type":"file","mime":"image/png","url":"data:image/png;base64,cGljdHVyZQ=="}`,
	} {
		got := wire.MediaOf(&transcript.Entry{Raw: []byte(raw), Events: []transcript.Event{{Images: 1}}}, 0)
		if len(got) != 1 || string(got[0].Data) != "picture" || got[0].Type != "image/png" || got[0].Document {
			t.Errorf("%s: got %+v, want one picture", raw, got)
		}
	}
}

func FuzzMedia(f *testing.F) {
	f.Add([]byte(`{"image":{"source":{"bytes":"cGlj"}}}`), []byte("/ObjStm stream x endstream /Type/Page/Count 2"))
	f.Fuzz(func(t *testing.T, raw, pdf []byte) {
		if gjson.ValidBytes(raw) {
			wire.MediaOf(&transcript.Entry{Raw: raw, Events: []transcript.Event{{Images: 1}}}, 0)
		}
		if wire.MediaTokens(transcript.Media{Document: true, Data: append([]byte("%PDF-"), pdf...)}) <= 0 {
			t.Error("a document costs nothing")
		}
	})
}

func TestCitationsFollowTheirDocuments(t *testing.T) {
	document := func(text string) string {
		return `{"role":"user","content":[{"type":"document","source":{"type":"text","media_type":"text/plain","data":"` + text + `"}}]}`
	}
	cite := func(n int, text string) string {
		return fmt.Sprintf(`{"type":"text","text":"So.","citations":[{"type":"char_location","cited_text":%q,"document_index":%d}]}`, text, n)
	}
	reply := func(blocks ...string) string {
		return `{"role":"assistant","content":[` + strings.Join(blocks, ",") + `]}`
	}
	r, err := wire.Split("anthropic", []byte(`{"messages":[`+strings.Join([]string{
		document("Owls hoot."), reply(cite(0, "Owls")), document("Cats purr."), reply(cite(1, "Cats")), document("Dogs bark."),
		reply(cite(0, "Owls"), cite(1, "Cats"), cite(2, "Dogs")),   // the last before the fold
		`{"role":"user","content":"And?"}`, reply(cite(1, "Dogs")), // counted in the folded view
	}, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	var view transcript.View
	for i, message := range r.Messages {
		e, _ := wire.Decode("anthropic", message)
		e.Seal("s", transcript.ID{})
		view = append(view, transcript.Item{Entry: e, Position: i})
	}
	fold := transcript.Item{Record: &transcript.Record{Kind: transcript.FoldRecord, Anchor: view[5].Entry.ID, Text: "omitted"}}
	body, err := r.Splice(append(transcript.View{view[0], view[1], fold}, view[4:]...))
	got := gjson.GetBytes(body, `messages.#(role=="assistant")#.content.#.citations.0.document_index`).Raw
	if want := "[[0],[0,1],[1]]"; got != want || err != nil || bytes.Contains(body, []byte("Cats")) {
		t.Errorf("got the numbers %s and %v in %s, want %s", got, err, body, want)
	}
}
