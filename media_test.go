package unelide

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAnswerReturnsAPicture(t *testing.T) {
	const data = "iVBORw0KGgo="
	for api, block := range map[API]string{
		Anthropic: `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}}`,
		Chat:      `{"type":"image_url","image_url":{"url":"data:image/png;base64,` + data + `"}}`,
		Responses: `{"type":"input_image","image_url":"data:image/png;base64,` + data + `"}`,
	} {
		ctx, s := t.Context(), newSession(t, api, Options{})
		ref := must(s.Append(ctx, `{"role":"user","content":[`+block+`]}`))[0]
		must(s.Append(ctx, calls(api, "history_read", "a", `{"ref":"`+ref+`"}`, "b", `{"ref":"r-00000000"}`)))
		err := s.Answer(ctx)
		body := must(s.View(ctx, nil)).Body
		if err != nil || bytes.Count(body, []byte(data)) != 2 || !bytes.Contains(body, []byte("unknown ref")) {
			t.Errorf("%s: got %v and %s, want the picture again and a failed result", api, err, body)
		}
		must(s.Append(ctx, calls(api, "shell", "c", `{}`)))
		if err := s.Answer(ctx); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: with the host's call waiting, got %v, want ErrInvalid", api, err)
		}
	}
}

func TestADocumentIsSpilledOnlyIfRecallCanReturnIt(t *testing.T) {
	for pages, wantOver := range map[int]bool{2: false, 20: true} {
		ctx, s := t.Context(), newSession(t, Anthropic, Options{Budget: 20_000})
		data := base64.StdEncoding.EncodeToString([]byte("%PDF-1.4" + strings.Repeat("<</Type/Page>>", pages) + strings.Repeat("x", 2_300_000)))
		must(s.Append(ctx, []string{say("user", "Read it."), calls(Anthropic, "Read", "a", `{}`), fmt.Sprintf(
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[`+
				`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":%q}}]}]}`, data)}))
		view, err := s.View(ctx, nil)
		if _, over := errors.AsType[*BudgetError](err); over != wantOver || !over && !bytes.Contains(view.Body, []byte(data)) {
			t.Errorf("%d pages: got %v and %.300s, want the document, or an error if it cannot fit", pages, err, view.Body)
		}
	}
}
