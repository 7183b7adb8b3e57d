package mcpserver

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

func TestReadReturnsPicturesAndDocuments(t *testing.T) {
	db, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	e, _ := wire.Decode("anthropic", []byte(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[`+
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cGljdHVyZQ=="}},`+
		`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"cGFnZXM="}}]}]}`))
	e.Seal("s", transcript.ID{})
	if _, err := db.Append(t.Context(), transcript.Session{ID: "s"}, []*transcript.Entry{e}); err != nil {
		t.Fatal(err)
	}
	s := New(recall.Tools(), func(context.Context) (recall.Reader, error) {
		return recall.Reader{Store: db, Scope: store.Scope{All: true}}, nil
	})
	res, err := connect(t, s, "http").CallTool(t.Context(), &mcp.CallToolParams{Name: recall.ReadTool, Arguments: recall.ReadRequest{Ref: string(e.Events[0].Ref)}})
	if err != nil || len(res.Content) != 3 {
		t.Fatalf("got %+v and %v, want text, an image and a resource", res, err)
	}
	image, _ := res.Content[1].(*mcp.ImageContent)
	document, _ := res.Content[2].(*mcp.EmbeddedResource)
	if image == nil || document == nil || string(image.Data) != "picture" || string(document.Resource.Blob) != "pages" {
		t.Errorf("got %+v and %+v, want the picture and the document", res.Content[1], res.Content[2])
	}
}
