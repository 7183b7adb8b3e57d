package bedrock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/unelide/unelide"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

const (
	modelID  = "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6"
	secret   = "made-up"
	gateCode = "opens with seven green lanterns"
	pages    = 30
	budget   = 6000
)

var (
	search = fake.Reply{Text: "Let me look. ", Calls: []fake.Call{{Name: "history_search", Arguments: `{"query":"portcullis"}`}}}
	tools  = &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{
		Name: new("read_page"), InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(map[string]string{"type": "object"})},
	}}}}
)

// connect gives a client of a Bedrock that checks signatures, wants roles to alternate, and gives these replies.
func connect(t *testing.T, reply func(*fake.Request) fake.Reply) (*bedrockruntime.Client, *fake.Server) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "")
	provider := fake.New(fake.Config{Reply: reply, AWSSecret: secret, Alternate: true, ContextTokens: budget})
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	store, err := unelide.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	keys := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "MADEUP", SecretAccessKey: secret}, nil
	})
	config := aws.Config{Region: "us-east-1", Credentials: keys, BaseEndpoint: &server.URL, RetryMaxAttempts: 1}
	return NewClient(config, store, unelide.Options{Budget: budget}), provider
}

func inTurn(replies ...fake.Reply) func(*fake.Request) fake.Reply {
	return func(*fake.Request) (next fake.Reply) {
		next, replies = replies[0], replies[1:]
		return next
	}
}

func user(block types.ContentBlock) types.Message {
	return types.Message{Role: types.ConversationRoleUser, Content: []types.ContentBlock{block}}
}

// reader reads every page. It searches once when the gate code has long been folded, and again to answer.
func reader(t *testing.T) func(*fake.Request) fake.Reply {
	asked, searched := 0, false
	return func(r *fake.Request) fake.Reply {
		searched = !searched && (asked == 2*pages/3 || asked == pages)
		if searched {
			if asked < pages && strings.Contains(r.Text(), gateCode) {
				t.Error("the gate code is still in view, want it folded before the search")
			}
			return search
		}
		if asked == pages {
			return fake.Reply{Text: regexp.MustCompile(`opens with \w+ \w+ \w+`).FindString(r.Messages[len(r.Messages)-1].Results[0].Text)}
		}
		asked++
		return fake.Reply{Text: "Next page.", Calls: []fake.Call{{Name: "read_page"}}}
	}
}

func page(n int) string {
	filler := strings.Repeat(fmt.Sprintf("nothing of note stands on this line of page %d\n", n), 25)
	if n == 2 {
		return filler + "the portcullis " + gateCode + "\n" + filler
	}
	return filler + filler
}

type asker func(context.Context, *bedrockruntime.Client, []types.Message) ([]types.ContentBlock, error)

func converse(ctx context.Context, client *bedrockruntime.Client, messages []types.Message) ([]types.ContentBlock, error) {
	out, err := client.Converse(ctx, &bedrockruntime.ConverseInput{ModelId: new(modelID), ToolConfig: tools, Messages: messages})
	if err != nil {
		return nil, err
	}
	return out.Output.(*types.ConverseOutputMemberMessage).Value.Content, nil
}

func converseStream(ctx context.Context, client *bedrockruntime.Client, messages []types.Message) (blocks []types.ContentBlock, err error) {
	out, err := client.ConverseStream(ctx, &bedrockruntime.ConverseStreamInput{ModelId: new(modelID), ToolConfig: tools, Messages: messages})
	if err != nil {
		return nil, err
	}
	stream := out.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockStart:
			use := event.Value.Start.(*types.ContentBlockStartMemberToolUse).Value
			blocks = append(blocks, &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{
				Name: use.Name, ToolUseId: use.ToolUseId, Input: document.NewLazyDocument(map[string]string{}),
			}})
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			index := int(*event.Value.ContentBlockIndex)
			if index == len(blocks) {
				blocks = append(blocks, &types.ContentBlockMemberText{})
			}
			if text, ok := event.Value.Delta.(*types.ContentBlockDeltaMemberText); ok {
				blocks[index].(*types.ContentBlockMemberText).Value += text.Value
			}
		}
	}
	return blocks, stream.Err()
}

func TestConverseWorksAcrossFoldsAndRecall(t *testing.T) {
	for name, ask := range map[string]asker{"whole": converse, "streamed": converseStream} {
		t.Run(name, func(t *testing.T) {
			client, provider := connect(t, reader(t))
			messages := []types.Message{user(&types.ContentBlockMemberText{Value: "Read every page, then give me the gate code."})}
			for read := 1; ; read++ {
				blocks, err := ask(t.Context(), client, messages)
				if err != nil {
					t.Fatal(err)
				}
				last := blocks[len(blocks)-1]
				use, calls := last.(*types.ContentBlockMemberToolUse)
				if !calls {
					if got := last.(*types.ContentBlockMemberText).Value; got != gateCode || read != pages+1 {
						t.Errorf("got %q in reply %d, want %q in reply %d", got, read, gateCode, pages+1)
					}
					break
				}
				messages = append(messages, types.Message{Role: types.ConversationRoleAssistant, Content: blocks},
					user(&types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{
						ToolUseId: use.Value.ToolUseId, Content: []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: page(read)}},
					}}))
			}
			folds := map[string]bool{}
			for _, x := range provider.Log() {
				folds[regexp.MustCompile(`\[earlier \d+ turns omitted\]`).FindString(x.Request.Text())] = true
			}
			delete(folds, "")
			if rejections := provider.Rejections(); len(rejections) > 0 || len(folds) < 3 {
				t.Errorf("got %d folds and the rejections %v, want at least 3 and none", len(folds), rejections)
			}
		})
	}
}

func TestALaterRoundsErrorIsTheSDKsOwn(t *testing.T) {
	client, _ := connect(t, inTurn(search, fake.Reply{Status: http.StatusTooManyRequests}))
	_, err := converseStream(t.Context(), client, []types.Message{user(&types.ContentBlockMemberText{Value: "Go."})})
	if _, ok := errors.AsType[*types.ThrottlingException](err); !ok {
		t.Errorf("got %v, want a ThrottlingException", err)
	}
}

func TestInvokeModelStreamsOneReplyAcrossRecall(t *testing.T) {
	client, _ := connect(t, inTurn(search, fake.Reply{Text: "Done."}))
	out, err := client.InvokeModelWithResponseStream(t.Context(), &bedrockruntime.InvokeModelWithResponseStreamInput{
		ModelId: new(modelID), ContentType: new("application/json"),
		Body: []byte(`{"anthropic_version":"bedrock-2023-05-31","max_tokens":99,` +
			`"tools":[{"name":"read_page","input_schema":{"type":"object"}}],"messages":[{"role":"user","content":"Go."}]}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	stream := out.GetStream()
	defer stream.Close()
	var text, all string
	for event := range stream.Events() {
		chunk := event.(*types.ResponseStreamMemberChunk).Value.Bytes
		var e struct{ Delta struct{ Text string } }
		if err := json.Unmarshal(chunk, &e); err != nil {
			t.Fatal(err)
		}
		text, all = text+e.Delta.Text, all+string(chunk)
	}
	if stream.Err() != nil || text != search.Text+"Done." || strings.Contains(all, "history_search") || strings.Count(all, "message_stop") != 1 {
		t.Errorf("got %v and the events %s", stream.Err(), all)
	}
}
