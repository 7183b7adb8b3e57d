package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/archive"
	"github.com/unelide/unelide/internal/testing/secrets"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

// failures is a request in which each text is the output of a command that failed.
func failures(texts []string) string {
	messages := []string{`{"role":"user","content":"Mend the deploy."}`}
	for i, text := range texts {
		messages = append(messages,
			fmt.Sprintf(`{"role":"assistant","content":[{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":"deploy part%[1]dx"}}]}`, i),
			fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%d","is_error":true,"content":%s}]}`, i, must(json.Marshal(text))))
	}
	messages = append(messages, `{"role":"assistant","content":"That is all."}`, `{"role":"user","content":"Go on."}`)
	return `{"model":"claude-sonnet-4-5","max_tokens":100,"tools":[{"name":"Bash","input_schema":{"type":"object"}}],"messages":[` + strings.Join(messages, ",") + `]}`
}

func TestNoRouteLetsASecretOut(t *testing.T) {
	// The quick run takes the last decoration, which has most of the others in it.
	all := secrets.Decorations
	for seed, d := range all[len(all)-testenv.Scale(1, len(all)):] {
		t.Run(d.Name, func(t *testing.T) {
			r := newRig(t, nil)
			forms := secrets.Forms(uint64(seed))
			var texts []string
			for _, form := range forms {
				texts = append(texts, d.Apply(form.Text))
			}
			r.want("the request", r.do(r.dev, "/v1/messages", failures(texts), proxy.SessionHeader, "s", "Anthropic-Version", "2023-06-01"), http.StatusOK)
			for route, output := range r.allThatIsWritten(forms) {
				if output == "" {
					t.Errorf("%s gave nothing to check", route)
				}
				for _, form := range forms {
					for _, piece := range form.Pieces {
						if strings.Contains(output, piece) {
							t.Errorf("%s holds the secret of %q", route, form.Text)
						}
					}
				}
			}
		})
	}
}

// allThatIsWritten gives each route's output for the session "s".
func (r *rig) allThatIsWritten(forms []secrets.Form) map[string]string {
	ctx, db := r.t.Context(), r.engine.Store()
	reader := recall.Reader{Store: db, Scope: store.Scope{Owner: "dev", All: true}}
	out := map[string]string{"viewer": r.do(r.dev, "/ui/session?id=s", "").body}
	for _, record := range must(db.Records(ctx, "dev", "s")) {
		out["view"] += record.Text
	}
	must(db.Append(ctx, transcript.Session{Owner: "dev", ID: "s", Agent: "a", Repo: "r"}, nil))
	earlier := evidence.Source{Store: db, Scope: evidence.Scope{Owner: "dev", Agent: "a", Repo: "r"}}
	for e, err := range db.Entries(ctx, "dev", "s") {
		if ev := must(e, err).Events[0]; ev.Kind == transcript.Result {
			out["read"] += must(reader.Read(ctx, recall.ReadRequest{Ref: string(ev.Ref)})).ForModel()
			out["viewer"] += r.do(r.dev, "/ui/event?ref="+string(ev.Ref), "").body
		}
	}
	earlier.MaxChars = 1 << 20
	packet := must(earlier.Ask(ctx, evidence.Request{Query: "deploy", Trigger: "operator"})).Packet
	if len(packet.Items) < len(forms)/2 {
		r.t.Errorf("got %d items of evidence, want most of the %d failures", len(packet.Items), len(forms))
	}
	out["evidence"] = string(must(json.Marshal(packet)))
	out["search"] = string(must(json.Marshal(must(reader.Search(ctx, recall.SearchRequest{Query: "password"})))))
	for _, form := range forms {
		for _, piece := range form.Pieces {
			if hits := must(reader.Search(ctx, recall.SearchRequest{Query: `"` + piece + `"`})); len(hits.Hits) > 0 {
				out["search"] += piece
			}
		}
	}
	var export bytes.Buffer
	if err := archive.Export(ctx, &export, db, must(db.Sessions(ctx, "dev")), false); err != nil {
		r.t.Fatal(err)
	}
	out["export"], out["logs"] = export.String(), r.logged()
	return out
}
