package web

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// format is how one API streams. The body lacks its messages, and a message its role and text.
type format struct{ path, body, message, modelRole string }

const plainMessage = `{"role":%q,"content":%q}`

var formats = map[string]format{
	"anthropic": {"/v1/messages",
		`{"model":"claude-test","max_tokens":99,"stream":true,"tools":[{"name":"shell","input_schema":{"type":"object"}}],"messages":[%s]}`,
		plainMessage, "assistant"},
	"chat": {"/v1/chat/completions",
		`{"model":"m","stream":true,"tools":[{"type":"function","function":{"name":"shell","parameters":{"type":"object"}}}],"messages":[%s]}`,
		plainMessage, "assistant"},
	"responses": {"/v1/responses",
		`{"model":"m","stream":true,"store":false,"tools":[{"type":"function","name":"shell","parameters":{"type":"object"}}],"input":[%s]}`,
		plainMessage, "assistant"},
	"gemini": {"/v1beta/models/gemini-test:streamGenerateContent?alt=sse",
		`{"tools":[{"functionDeclarations":[{"name":"shell","description":"Run."}]}],"contents":[%s]}`,
		`{"role":%q,"parts":[{"text":%q}]}`, "model"},
	"converse": {"/model/anthropic.claude-test/converse-stream",
		`{"inferenceConfig":{"maxTokens":99},"toolConfig":{"tools":[{"toolSpec":{"name":"shell","inputSchema":{"json":{"type":"object"}}}}]},"messages":[%s]}`,
		`{"role":%q,"content":[{"text":%q}]}`, "assistant"},
}

var foldPattern = regexp.MustCompile(`(?s)id="fold">.*?<pre>(.*?)</pre>`)

// client talks to the fake provider through the proxy, in a session named after its API.
type client struct {
	site
	api, upstream, page string
	transport           *proxy.Transport
	provider            *fake.Server
	answers             chan func(*fake.Request) fake.Reply // holds the one in force
}

func (s site) client(api string, shadow bool) client {
	c := client{site: s, api: api, page: "session?id=" + api, answers: make(chan func(*fake.Request) fake.Reply, 1)}
	c.provider = fake.New(fake.Config{Reply: func(r *fake.Request) fake.Reply {
		answer := <-c.answers
		c.answers <- answer
		return answer(r)
	}})
	upstream := httptest.NewServer(c.provider)
	s.tb.Cleanup(upstream.Close)
	c.upstream = upstream.URL
	c.transport = proxy.NewTransport(s.Engine, nil, proxy.Config{Settings: plan.Defaults(testBudget), Session: api, Owner: owner, Shadow: shadow})
	return c
}

// send posts a history of so many questions, and gives the request that the provider answered.
func (c client) send(questions int, answer func(*fake.Request) fake.Reply) *fake.Request {
	c.tb.Helper()
	f := formats[c.api]
	var history []string
	for i := range questions {
		history = append(history,
			fmt.Sprintf(f.message, "user", fmt.Sprintf("What of part %d?", i)),
			fmt.Sprintf(f.message, f.modelRole, fmt.Sprintf("Part %d is %s", i, strings.Repeat("one more package, ", 60))))
	}
	c.answers <- answer
	defer func() { <-c.answers }()
	body := fmt.Sprintf(f.body, strings.Join(history[:len(history)-1], ","))
	response, err := (&http.Client{Transport: c.transport}).Post(c.upstream+f.path, "application/json", strings.NewReader(body))
	if err != nil {
		c.tb.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		c.tb.Fatalf("status %d, want 200: %s", response.StatusCode, text)
	}
	c.Flush()
	log := c.provider.Log()
	return log[len(log)-1].Request
}

func says(text string) func(*fake.Request) fake.Reply {
	return func(*fake.Request) fake.Reply { return fake.Reply{Text: text} }
}

func refuses(unwanted func(*fake.Request) bool) func(*fake.Request) fake.Reply {
	return func(r *fake.Request) fake.Reply {
		if unwanted(r) {
			return fake.Reply{Status: http.StatusBadRequest}
		}
		return fake.Reply{Text: "Taken."}
	}
}

func hasOurTools(r *fake.Request) bool {
	return slices.ContainsFunc(r.Tools, func(tool fake.Tool) bool { return tool.Name == "history_read" })
}

func hasFold(r *fake.Request) bool { return strings.Contains(r.Text(), "turns omitted]") }

// agrees checks the latest request's page against what the provider got.
func (c client) agrees(got *fake.Request, wants ...string) {
	c.tb.Helper()
	body := c.get(c.page, wants...)
	if shown := strings.Contains(body, `id="added-tools"`); shown != hasOurTools(got) {
		c.tb.Errorf("%q: our tools are shown: %t; the provider got them: %t", wants, shown, !shown)
	}
	fold := foldPattern.FindStringSubmatch(body)
	if (fold != nil) != hasFold(got) {
		c.tb.Fatalf("%q: a fold is shown: %t; the provider got one: %t", wants, fold != nil, hasFold(got))
	}
	if fold != nil && !strings.Contains(got.Text(), strings.TrimSpace(textOf(fold[1]))) {
		c.tb.Errorf("%q: the provider did not get this fold:\n%s", wants, textOf(fold[1]))
	}
}

func textOf(markup string) string {
	return html.UnescapeString(tagPattern.ReplaceAllString(markup, ""))
}

func checkWhatWasSent(c client) {
	c.agrees(c.send(2, says("Short.")), "% more", "Nothing has been folded yet", "Short.")
	c.agrees(c.send(30, refuses(hasFold)), "The last stored view was sent")
	c.agrees(c.send(31, refuses(hasOurTools)), "own request was sent")
	c.get(c.page, "<dt>Folds</dt><dd>0</dd>") // the provider has taken none
	planned := c.send(32, says("First try."))
	c.agrees(planned, "turns omitted]", "First try.", "<dt>Folds</dt><dd>1</dd>", "Folds <small>1</small>")

	c.send(32, func(*fake.Request) fake.Reply { return fake.Reply{Calls: []fake.Call{{Name: "shell"}}} })
	c.send(32, says("Third try."))
	for request, want := range map[int]string{4: "First try.", 5: "The log has none", 6: "Third try."} {
		_, reply, _ := strings.Cut(c.get(fmt.Sprint(c.page, "&request=", request)), `id="reply"`)
		if !strings.Contains(reply, want) {
			c.tb.Errorf("request %d: the reply is %.300q, want %q", request, textOf(reply), want)
		}
	}
	moreThanAMarker := func(r *fake.Request) bool { return strings.Contains(r.Text(), "```chat recall") }
	if !moreThanAMarker(planned) {
		c.tb.Fatalf("the fold has no index:\n%.1000s", planned.Text())
	}
	c.agrees(c.send(32, refuses(moreThanAMarker)), "only its marker was sent")
	c.get("stats?by=session", "Through Unelide", ">"+c.api+"</a>")
}

func TestAPageShowsWhatTheProviderGotAndAnswered(t *testing.T) {
	for api := range formats {
		t.Run(api, func(t *testing.T) { checkWhatWasSent(newSite(t, testBudget).client(api, false)) })
	}
	t.Run("postgres", func(t *testing.T) {
		s := newSiteAt(t, testenv.Postgres(t), Config{Settings: plan.Defaults(testBudget)})
		checkWhatWasSent(s.client("anthropic", false))
		s.get("?title=part&sort=title&since=7d", "What of part 0?")
	})
}

func TestShadowIsNeverCalledASaving(t *testing.T) {
	s := newSite(t, testBudget)
	c := s.client("anthropic", true)
	got := c.send(30, says("Done."))
	c.agrees(got, "This session ran in shadow", "Would be saved", "all "+short(got.Tokens))
	s.get(c.page+"&planned=1", "The model did not see this", "turns omitted]")
	s.get("", "would be saved", "All "+short(got.Tokens)+" tokens were sent")
	s.get("stats", "Shadow: the full history was sent", "Would send", "the provider got all "+textutil.Number(got.Tokens))

	got = s.client("anthropic", false).send(31, says("Done."))
	s.get(c.page, "leave out 1 request in shadow", "<dd>"+short(got.Tokens)+" <small>")
}

func TestASimulatedReplyIsTheOneOnTheLivePath(t *testing.T) {
	s := newSite(t, testBudget)
	const question = `{"role":"user","content":"Which way is it?"},`
	for _, answer := range []string{"North.", "South.", "North."} {
		s.ingestIn(transcript.Session{ID: "rewound"}, question+`{"role":"assistant","content":"`+answer+`"}`)
	}
	if body := s.get("session?id=rewound", "North."); strings.Contains(body, "South.") {
		t.Error("the page shows a reply from an abandoned branch")
	}
}

func TestAStandingItemIsMarkedAndRedacted(t *testing.T) {
	s := newSite(t, testBudget)
	session := "session?id=" + s.ingest(messages(3, "")+`,{"role":"assistant","content":"Go on?"},`+
		`{"role":"user","content":"Never deploy with `+secret+`"},`+strings.SplitN(messages(40, "later"), "},", 2)[1])
	s.simulate(session)
	if body := s.get(session, "kept through the fold</span> Never deploy with [redacted"); strings.Contains(body, secret) {
		t.Error("the page holds the secret")
	}
}

func TestTheWorkingSetIsShownAndRedacted(t *testing.T) {
	s := newSite(t, 3*testBudget)
	opening, work, _ := strings.Cut(messages(50, ""), "},")
	session := "session?id=" + s.ingest(opening+`},
		{"role":"assistant","content":[{"type":"tool_use","id":"r","name":"Read","input":{"file_path":"/app/deploy.go"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"r","content":"     1\tpackage zebra\n     2\t// `+secret+`\n"}]},`+work)
	s.simulate(session)
	fold := foldPattern.FindString(s.get(session, "would have seen"))
	if !strings.Contains(fold, "package zebra") || strings.Contains(fold, secret) {
		t.Errorf("the fold is %q, want the file without its secret", textOf(fold))
	}
}

func TestAPageClaimsNoMoreThanItsRowTells(t *testing.T) {
	s := newSite(t, testBudget)
	id := s.ingest(messages(2, ""))
	info, err := s.Store().Session(t.Context(), owner, id)
	if err != nil {
		t.Fatal(err)
	}
	const claim = "was sent as it happened"
	for _, step := range [][2]string{
		{`{}`, claim},
		{`{"fallback":true}`, "did not record what it sent"},
		{`{"rewrite":{"kind":"clears results"}}`, "The client has cleared"},
		{`{}`, "The client has cleared"},
	} {
		row := transcript.Request{Leaf: info.Leaf, Window: 1, API: "anthropic", Settings: step[0], Time: time.Now()}
		if err := s.Store().AddRequest(t.Context(), owner, id, row); err != nil {
			t.Fatal(err)
		}
		if body := s.get("session?id="+id, step[1]); step[1] != claim && strings.Contains(body, claim) {
			t.Errorf("%s: the page claims to be exact", step[0])
		}
	}
}

// pictured is a message with a PNG, and then markup that claims to be one.
func pictured(tb testing.TB) string {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))); err != nil {
		tb.Fatal(err)
	}
	const block = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":%q}}`
	return fmt.Sprintf(`{"role":"user","content":[{"type":"text","text":"Look at this zebra"},`+block+","+block+`]}`,
		base64.StdEncoding.EncodeToString(picture.Bytes()), base64.StdEncoding.EncodeToString([]byte(markup)))
}

func TestOnlyRealPicturesAreServedAndOnlyToTheirOwner(t *testing.T) {
	s := newSite(t, testBudget)
	body := s.get("session?tab=conversation&id=" + s.ingest(pictured(t)))
	links := regexp.MustCompile(`src="(picture[^"]*)"`).FindAllStringSubmatch(body, -1)
	if len(links) != 2 {
		t.Fatalf("the page has %d pictures, want 2", len(links))
	}
	genuine, forged := html.UnescapeString(links[0][1]), html.UnescapeString(links[1][1])
	if _, header, _ := s.request(http.MethodGet, genuine, token); header.Get("Content-Type") != "image/png" {
		t.Errorf("got type %q, want image/png", header.Get("Content-Type"))
	}
	for _, ask := range [][2]string{{forged, token}, {genuine + "9", token}, {genuine, "bob-token"}} {
		if status, _, _ := s.request(http.MethodGet, ask[0], ask[1]); status != http.StatusNotFound {
			t.Errorf("%v: status %d, want 404", ask, status)
		}
	}
}
