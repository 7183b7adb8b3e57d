package web

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/transcript"
)

var (
	linkPattern = regexp.MustCompile(`(?:href|src|action)="([^"]*)"`)
	cardPattern = regexp.MustCompile(`<details class="card \w+" id="(r-\w+)"`)
	tagPattern  = regexp.MustCompile(`<[^>]*>`)
)

func TestPagesNeedATokenAndShowOnlyItsOwnersSessions(t *testing.T) {
	s := newSite(t, testBudget)
	id := s.ingest(messages(3, "zebra"))
	ref := refPattern().FindString(s.get("search?q=zebra"))
	for _, path := range []string{"", "session?id=" + id, "event?ref=" + ref, "search?q=build"} {
		s.get(path, "zebra")
		for _, bad := range []string{"", "wrong"} {
			if status, _, _ := s.request(http.MethodGet, path, bad); status != http.StatusUnauthorized {
				t.Errorf("%q with token %q: status %d, want 401", path, bad, status)
			}
		}
		if _, _, body := s.request(http.MethodGet, path, "bob-token"); strings.Contains(body, "zebra") {
			t.Errorf("%q shows another owner's text", path)
		}
		if status, _, _ := s.request(http.MethodPost, path, token); status != http.StatusMethodNotAllowed {
			t.Errorf("POST %q: status %d, want 405", path, status)
		}
	}
	if status, _, _ := s.request(http.MethodGet, "version", ""); status != http.StatusUnauthorized {
		t.Errorf("version without a token: status %d, want 401", status)
	}
}

func TestTokenBecomesACookieAndStaysOutOfThePage(t *testing.T) {
	s := newSite(t, testBudget)
	_, header, body := s.request(http.MethodGet, "session?token="+token+"&id="+s.ingest(messages(200, "")), "")
	if strings.Contains(body, token) {
		t.Error("the page repeats the token")
	}
	for name, want := range map[string]string{
		"Set-Cookie": token + "; HttpOnly; SameSite=Lax", "Content-Security-Policy": "default-src 'none'", "Referrer-Policy": "no-referrer",
	} {
		if got := header.Get(name); !strings.Contains(got, want) {
			t.Errorf("%s is %q, want it to hold %q", name, got, want)
		}
	}
}

func TestEveryLinkWorksAndNoPageLeaksASecretOrMarkup(t *testing.T) {
	s := newSite(t, testBudget)
	extra := secret + " " + markup
	id := s.ingest(messages(16, extra) + fmt.Sprintf(`,
		{"role":"assistant","content":[{"type":"tool_use","id":"n","name":"notes_write","input":{"name":%[1]q,"text":%[1]q}},
			{"type":"tool_use","id":"b","name":%[1]q,"input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"n","content":"saved"},
			{"type":"tool_result","tool_use_id":"b","content":%[2]q}]}`, extra[:60], strings.Repeat(extra+"\n", 600)))
	s.simulate("session?id=" + id)
	seen, queue := map[string]bool{}, []string{"", "search?q=build"}
	for ; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		body := s.get(path)
		if strings.Contains(body, secret[4:20]) || strings.Contains(body, "<img src=x") || strings.Contains(body, "</pre></title>") {
			t.Errorf("%s holds the secret or live markup", path)
		}
		for _, m := range linkPattern.FindAllStringSubmatch(body, -1) {
			link, _, _ := strings.Cut(strings.TrimPrefix(html.UnescapeString(m[1]), "./"), "#")
			if strings.HasPrefix(link, "?") {
				page, _, _ := strings.Cut(path, "?")
				link = page + link
			}
			if isForm := strings.HasPrefix(m[0], "action"); link != "" && !isForm && !seen[link] {
				seen[link], queue = true, append(queue, link)
			}
		}
	}
	if len(seen) < 100 {
		t.Errorf("followed %d links, want at least 100", len(seen))
	}
}

func TestPagesOfARequestShowEveryEvent(t *testing.T) {
	const calls = 400
	s := newSite(t, 40_000)
	session := "session?id=" + s.ingest(messages(calls, "")+`,{"role":"assistant","content":"All done."}`)
	s.simulate(session)
	s.get(session, "This is a simulation", `id="new"`, "output of step399", "All done.")
	s.get(session+"&page=1", "turns omitted]")
	s.get(session+"&tab=conversation", "Fix the build", "of 802")
	s.get(session+"&tab=conversation&page=last", "All done.")
	seen := map[string]bool{}
	for n := 1; n <= 10; n++ {
		for _, name := range []string{"page", "page=1&folded"} {
			cards := cardPattern.FindAllStringSubmatch(s.get(fmt.Sprintf("%s&%s=%d", session, name, n)), -1)
			if len(cards) > rowsPerPage+foldedPerPage {
				t.Errorf("%s %d has %d events, want at most %d", name, n, len(cards), rowsPerPage+foldedPerPage)
			}
			for _, m := range cards {
				seen[m[1]] = true
			}
		}
	}
	if got, want := len(seen), 2*calls+2; got != want {
		t.Errorf("the pages show %d events, want %d", got, want)
	}
}

func TestProxiedSessionShowsWhatWasSentAndRecalled(t *testing.T) {
	s := newSite(t, plan.DefaultBudget)
	var replies atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		content := `{"type":"text","text":"It was step1."}`
		if replies.Add(1) == 1 {
			content = `{"type":"tool_use","id":"h","name":"history_search","input":{"query":"step1"}}`
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[%s],"usage":{"input_tokens":1000,"cache_read_input_tokens":1345}}`, content)
	}))
	defer upstream.Close()
	transport := proxy.NewTransport(s.Engine, nil, proxy.Config{Settings: plan.Defaults(testBudget), Session: "a/b c"})
	response, err := (&http.Client{Transport: transport}).Post(upstream.URL+"/v1/messages", "application/json", strings.NewReader(
		`{"model":"claude-test","max_tokens":99,"system":"Be brief. `+secret+`","tools":[{"name":"Bash","input_schema":{}}],"messages":[`+messages(30, "")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, response.Body)
	response.Body.Close()
	s.Flush()

	// The proxy stores as the local user, whose name is empty.
	for path, wants := range map[string][]string{
		"":                                 {"</b> saved", "1 fold"},
		"session?id=a%2Fb+c&request=1":     {"2,345 of", "1,345 cached", "Be brief. [redacted:", "turns omitted]", "Budget, 4k"},
		"session?id=a%2Fb+c":               {"Request 2", "It was step1."},
		"session?id=a%2Fb+c&tab=recalls":   {"history_search call", "output of step1"},
		"session?id=a%2Fb+c&tab=breakdown": {"system prompt", "Bash results"},
	} {
		_, _, body := s.request(http.MethodGet, path, "-token")
		for _, want := range wants {
			if !strings.Contains(body, want) {
				t.Errorf("%q lacks %q", path, want)
			}
		}
		if strings.Contains(body, "This is a simulation") {
			t.Errorf("%q calls real requests a simulation", path)
		}
	}
}

func TestSearchFilters(t *testing.T) {
	s := newSite(t, testBudget)
	s.ingest(messages(5, ""))
	if body := s.get("search?q=output&outcome=failed&tool=bash&role=tool", "<mark>output</mark> of step2"); strings.Contains(body, "step3") {
		t.Error("a search for failures shows a result that was ok")
	}
	s.get("search?q=giraffe", "Nothing matches")
	s.get("search?q=output&session=nowhere", "That search cannot run")
}

func TestWrongAddressesGetTheirOwnAnswers(t *testing.T) {
	s := newSite(t, testBudget)
	s.get("", "No sessions yet")
	id := s.ingest(messages(3, ""))
	session := "session?id=" + id
	s.simulate(session)
	check := func(path string, want int) {
		t.Helper()
		if got, _, _ := s.request(http.MethodGet, path, token); got != want {
			t.Errorf("%s: status %d, want %d", path, got, want)
		}
	}
	for path, want := range map[string]int{
		"session?id=nowhere": 404, session + "&request=4": 200, session + "&request=5": 404, session + "&request=0": 400,
		session + "&tab=x": 400, session + "&budget=x": 400, session + "&page=99": 200, "event?ref=x": 400, "event?ref=r-00000000": 404,
	} {
		check(path, want)
	}
	event := "event?ref=" + refPattern().FindString(s.get("search?q=step1+output"))
	for path, wants := range map[string][]string{
		event + "&grep=(":     {`value="("`, `class="mistake"`, "output of step1"},
		event + "&lines=9999": {`value="9999"`, `class="mistake"`, "output of step1"},
		"static/none.css":     {"There is no such page"},
		"a/b/c":               {"There is no such page", `href="../../static/page.css"`},
	} {
		status, _, body := s.request(http.MethodGet, path, token)
		for _, want := range wants {
			if status < http.StatusBadRequest || !strings.Contains(body, want) {
				t.Errorf("%s: status %d, want an error with %q", path, status, want)
			}
		}
	}
	if err := s.Store().Expire(t.Context(), owner, id, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	check(session, http.StatusGone) // though its replay is in the cache
	if strings.Contains(s.get("", "expired"), "Fix the build") {
		t.Error("the list shows an expired session's text")
	}
}

func TestPurgedTextLeavesPagesThatWereCached(t *testing.T) {
	s := newSite(t, testBudget)
	session := "session?id=" + s.ingest(`{"role":"user","content":"Find the zebra for me"},`+messages(30, ""))
	s.simulate(session)
	s.get("", "zebra")
	ref := refPattern().FindString(s.get("search?q=zebra"))
	if _, err := s.Store().PurgeEvent(t.Context(), owner, transcript.Ref(ref)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", session} {
		if strings.Contains(s.get(path), "zebra") {
			t.Errorf("%q still shows the purged text", path)
		}
	}
	s.get(session, transcript.PurgedText)
}

func TestThinningKeepsThePeak(t *testing.T) {
	points := make([]point, 25_000)
	for i := range points {
		points[i] = point{Request: i + 1, Sent: 100 + i%7}
	}
	points[12_345].Sent = 9999
	if got := thin(points); len(got) > 2*chartColumns+2 || !slices.Contains(got, points[12_345]) {
		t.Errorf("kept %d points, want at most %d with the peak among them", len(got), 2*chartColumns+2)
	}
}

// BenchmarkPages serves an imported session of 50,000 events. Its first page and
// its simulation happen once, so they are logged.
func BenchmarkPages(b *testing.B) {
	s := newSite(b, plan.DefaultBudget)
	session := "session?id=" + s.ingest(messages(25_000, ""))
	start := time.Now()
	s.get(session)
	b.Log("first page:", time.Since(start))
	s.simulate(session)
	b.Log("simulation:", time.Since(start))
	for _, page := range [][2]string{
		{"list", ""}, {"latest", session}, {"middle", session + "&request=12000"},
		{"breakdown", session + "&tab=breakdown"}, {"search", "search?q=step777"},
	} {
		b.Run(page[0], func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(s.get(page[1]))
			}
			b.ReportMetric(float64(size)/1000, "kB")
		})
	}
}
