package web

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/testing/testenv"
)

type browser struct {
	ctx context.Context
	t   *testing.T
}

func startChromium(t *testing.T) context.Context {
	testenv.Slow(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WindowSize(1280, 1000), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root with it
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// until waits for a script's value to hold want, through any change of page.
func (b browser) until(script, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? String(`+script+`) : ""`))
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %.300q (error %v), want it to hold %q", script, got, err, want)
		}
	}
}

func (b browser) see(selector, want string) {
	b.t.Helper()
	b.until(`document.querySelector("`+selector+`").innerText`, want)
}

func TestInChromium(t *testing.T) {
	ctx := startChromium(t)
	runAt := func(t *testing.T, store string, test func(browser, site)) {
		s := newSiteAt(t, store, Config{Settings: plan.Defaults(testBudget)})
		b := browser{ctx, t}
		b.do(chromedp.EmulateViewport(1280, 1000), chromedp.Navigate(s.url+"?token="+token))
		test(b, s)
	}
	run := func(name string, test func(browser, site)) {
		t.Run(name, func(t *testing.T) { runAt(t, filepath.Join(t.TempDir(), "store.db"), test) })
	}
	// What reads the store in a way of its own runs on PostgreSQL too.
	runOnBoth := func(name string, test func(browser, site)) {
		run(name, test)
		t.Run(name+", on PostgreSQL", func(t *testing.T) { runAt(t, testenv.Postgres(t), test) })
	}

	runOnBoth("clicks lead from the list to a fold to a folded result", func(b browser, s site) {
		s.ingest(messages(40, ""))
		b.until(`"[" + location.search + "]"`, "[]") // the token has left the address
		b.see(".sessions", "would be saved")
		b.click(".sessions a")
		b.see(".request", "Request 41")
		b.click("a.fold")
		b.until(`document.querySelectorAll("a.fold.chosen").length`, "1")
		b.see(".fold .saw", "turns omitted]")
		b.click(".fold .real .result a.ref")
		b.see("#text", "output of step0")
		b.click("#in-session")
		b.see("#focus", "output of step0")
	})

	run("markup stays text", func(b browser, s site) {
		id := s.ingest(messages(30, markup))
		ref := refPattern().FindString(s.get("search?q=build"))
		for _, path := range []string{"session?tab=conversation&id=" + id, "session?id=" + id, "event?ref=" + ref, "search?q=build"} {
			b.do(chromedp.Navigate(s.url + path))
			b.see("main", `<img src=x onerror="window.ran=1">`)
			b.until(`[window.ran, document.querySelectorAll("main img, main script").length].map(String)`, "undefined,0")
		}
		// Even markup that did get into a page could not run.
		b.until(`(document.body.append(Object.assign(document.createElement("script"), {text: "window.ran=1"})), window.ran)`, "undefined")
	})

	runOnBoth("it follows a live session and keeps the reader's place", func(b browser, s site) {
		b.do(chromedp.Navigate(s.url + "session?id=" + s.ingest(messages(2, ""))))
		b.see(".request", "Request 3")
		b.click(".card.result .line")
		s.ingest(messages(4, ""))
		b.see(".request", "Request 5")
		b.see(".card[open]", "output of step0")
	})

	run("a long request shows what is new, and Back returns to the same place", func(b browser, s site) {
		session := s.url + "session?budget=100000&id=" + s.ingest(messages(100, ""))
		b.do(chromedp.Navigate(session))
		b.see("#new + .card", "target99")
		b.until(`document.querySelector("#requests [href]").focus()`, "undefined")
		s.ingest(messages(101, ""))
		b.see("#new + .card", "target100")
		b.until("document.activeElement.innerText", "Previous")

		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		b.see("#new + .card", "target99")
		b.until(`scrollY > 0 && document.querySelector("#new").getBoundingClientRect().top < innerHeight`, "true")
		b.click("#new + .card .line")
		b.until(`(scrollTo(0, 3000), document.querySelector(".card[open] .ref").click())`, "undefined")
		b.see("#text", "target99")
		b.until("history.back()", "undefined")
		b.see(".card[open]", "target99")
		b.until("scrollY", "3000")

		b.do(chromedp.Navigate(session + "&request=90"))
		b.until(`scrollY > 0 && document.querySelector("#new").getBoundingClientRect().top < innerHeight`, "true")
	})

	runOnBoth("it follows streamed replies in each format", func(b browser, s site) {
		for api := range formats {
			c := s.client(api, false)
			c.send(29, says("Streamed first."))
			b.do(chromedp.Navigate(s.url + c.page))
			b.see("#added-tools", "history_read")
			c.send(30, says("Streamed next."))
			b.see("#reply", "Streamed next.")
		}
		b.do(chromedp.Navigate(s.url + "stats?by=session"))
		b.until(`document.querySelector("tfoot").rows[0].cells[1].innerText + " requests"`, fmt.Sprint(2*len(formats), " requests"))
	})

	runOnBoth("a picture is drawn", func(b browser, s site) {
		b.do(chromedp.Navigate(s.url + "session?tab=conversation&id=" + s.ingest(pictured(b.t))))
		b.until(`document.querySelector(".pictures img").naturalWidth`, "40")
	})

	run("a team member signs out and in", func(b browser, _ site) {
		b.do(chromedp.Navigate(newTeamSite(b.t).url + "?token=" + token))
		b.see("#owner", "Signed in as ann")
		b.click("#owner button")
		b.until("document.activeElement.id", "token")
		b.do(chromedp.KeyEvent("bob-token" + kb.Enter))
		b.see("#owner", "Signed in as bob")
	})

	run("the list works out a long session after it has appeared", func(b browser, s site) {
		s.ingest(strings.Repeat(`{"role":"user","content":"Go on."},{"role":"assistant","content":"Yes."},`, eventsPerVisit/2) + messages(1, ""))
		s.get("", "working it out")
		b.see(".sessions", "would be saved")
	})

	runOnBoth("keys move about", func(b browser, s site) {
		s.ingest(messages(40, ""))
		b.see(".sessions", "Fix the build")
		for _, step := range [][3]string{
			{"j" + kb.Enter, ".request", "Request 41"},
			{kb.ArrowLeft, ".request", "Request 40"},
			{"l", ".request", "following the latest"},
			{"/", "h1", "Search"},
		} {
			b.do(chromedp.KeyEvent(step[0]))
			b.see(step[1], step[2])
		}
		b.until("document.activeElement.id", "q")
		b.do(chromedp.KeyEvent("step7" + kb.Enter))
		b.see(".hits", "output of step7")
		b.do(chromedp.KeyEvent("t"))
		b.until("getComputedStyle(document.documentElement).colorScheme === 'dark'", "true")
	})

	run("nothing overflows a narrow screen", func(b browser, s site) {
		session := "session?id=" + s.ingest(messages(40, strings.Repeat("wide", 60)))
		b.do(chromedp.EmulateViewport(360, 700))
		for _, path := range []string{"", session, session + "&tab=breakdown", session + "&tab=folds", session + "&tab=conversation", "stats?simulate=1", "search?q=build"} {
			b.do(chromedp.Navigate(s.url + path))
			b.until("document.documentElement.scrollWidth <= innerWidth", "true")
			b.until(`[...document.querySelectorAll("td")].every((cell) => cell.getBoundingClientRect().right <= innerWidth)`, "true")
			b.until(`[...document.querySelectorAll("summary .ref")].every((ref) => parseFloat(getComputedStyle(ref).fontSize) >= 12)`, "true")
		}
	})
}
