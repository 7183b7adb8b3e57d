package examples

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestSessionTakesTheSDKsResponsesStreamedOrNot(t *testing.T) {
	for api, ask := range map[unelide.API]func(*job) (any, error){
		unelide.Anthropic: func(j *job) (any, error) {
			client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(), anthropicoption.WithBaseURL(j.url), anthropicoption.WithAPIKey(apiKey))
			return askAnthropic(t.Context(), &client, anthropic.MessageNewParams{
				Model: "claude-opus-5-6", MaxTokens: 64, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(task))},
			}, j.streamed)
		},
		unelide.Chat: func(j *job) (any, error) {
			return askChat(t.Context(), openAIClient(j), openai.ChatCompletionNewParams{
				Model: "gpt-5.5", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(task)},
			}, j.streamed)
		},
		unelide.Responses: func(j *job) (any, error) {
			return askResponses(t.Context(), openAIClient(j), responses.ResponseNewParams{
				Model: "gpt-5.5", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(task)},
			}, j.streamed)
		},
	} {
		for _, streamed := range []bool{false, true} {
			server := httptest.NewServer(fakeprovider.New(fakeprovider.Config{Reply: func(*fakeprovider.Request) fakeprovider.Reply {
				return fakeprovider.Reply{Text: "Next page.", Calls: []fakeprovider.Call{{Name: toolName, Arguments: pageArguments(77)}}}
			}}))
			t.Cleanup(server.Close)
			reply, err := ask(&job{url: server.URL, client: server.Client(), streamed: streamed})
			if err != nil {
				t.Fatal(err)
			}
			body := viewOf(t, api, `{"role":"user","content":"Read."}`, reply)
			if err := fakeprovider.Check(string(api), []byte(body)); err != nil || !strings.Contains(body, ":77}") || strings.Contains(body, `""`) {
				t.Errorf("%s, streamed %t: got %v for %s, want a valid request with the call and no empty field", api, streamed, err, body)
			}
		}
	}
}

func viewOf(t *testing.T, api unelide.API, messages ...any) string {
	t.Helper()
	store, err := unelide.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	session, err := store.Session(t.Context(), "test", api, unelide.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := session.Append(t.Context(), messages); err != nil {
		t.Fatal(err)
	}
	view, err := session.View(t.Context(), `{}`)
	if err != nil {
		t.Fatal(err)
	}
	return string(view.Body)
}
