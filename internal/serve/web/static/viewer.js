// The pages work without this script. It adds keys, the theme switch, the
// chart's readout and following, and never builds markup from text.
"use strict";

const pollMilliseconds = 1500;
const root = document.documentElement;
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// The cookie has the token by now, so an address that is copied need not.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

// stay goes to another address of the same session, and takes the reader's place along.
function stay(href, showNew) {
  sessionStorage.carried = JSON.stringify({ ...place(), showNew });
  location.assign(href);
}

// sampleAt gives the plotted request nearest the pointer: [request, full, sent, cached].
function sampleAt(plot, event) {
  const box = plot.getBoundingClientRect();
  const request = 1 + ((event.clientX - box.left) / box.width) * (plot.dataset.requests - 1);
  const samples = plot.dataset.samples.trim().split(" ").map((sample) => sample.split(",").map(Number));
  return samples.reduce((best, s) => (Math.abs(s[0] - request) < Math.abs(best[0] - request) ? s : best));
}

addEventListener("pointermove", (event) => {
  const readout = one("#readout");
  if (!readout) return;
  const plot = event.target.closest?.("#plot");
  const cursor = one("#cursor");
  readout.dataset.resting ??= readout.textContent;
  cursor.setAttribute("visibility", plot ? "visible" : "hidden");
  let text = readout.dataset.resting;
  if (plot) {
    const sample = sampleAt(plot, event);
    const [request, full, sent, cached] = sample.map((n) => n.toLocaleString("en"));
    const x = `${(100 * (sample[0] - 1)) / Math.max(1, plot.dataset.requests - 1)}%`;
    cursor.setAttribute("x1", x);
    cursor.setAttribute("x2", x);
    text = `Request ${request}: ${sent} ${plot.dataset.sent} of ${full}, ${cached} cached`;
  }
  if (readout.textContent !== text) readout.textContent = text;
});

addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const link = event.target.closest("a[data-stay][href]");
  const plot = event.target.closest("#plot");
  if (event.target.closest("#theme")) {
    switchTheme();
  } else if (link) {
    event.preventDefault();
    stay(link.getAttribute("href"), link.dataset.stay === "new");
  } else if (plot) {
    stay(`${plot.dataset.link}&request=${sampleAt(plot, event)[0]}`);
  }
});

addEventListener("keydown", (event) => {
  if (event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "j" || event.key === "k") {
    const rows = all("[data-row]");
    rows[Math.max(0, rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1))]?.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    if (one("#q")) one("#q").select();
    else location.assign(one("#search-here")?.href ?? "search");
  } else {
    all("[data-key]").find((control) => control.dataset.key === event.key)?.click();
  }
});

const focusable = "a, summary, button, input, select, [tabindex]";
const byID = (id) => document.getElementById(id);

// place describes where the reader is, in terms that a newer copy of the page has too.
function place() {
  const boxes = all("main .scroll").filter((box) => box.scrollTop > 0);
  const landmark = all(".compare > [id^='r'], .reading > [id], .sessions a").find((row) => row.getBoundingClientRect().top >= 0);
  return {
    y: scrollY,
    open: all("main details[open]").map((details) => details.id),
    boxes: boxes.map((box) => [pathTo(box, ".scroll"), box.scrollTop]),
    focus: one("main").contains(document.activeElement) && pathTo(document.activeElement, focusable),
    landmark: one("main").getBoundingClientRect().top < 0 && landmark && [landmark.id, landmark.getBoundingClientRect().top],
  };
}

// pathTo names an element by the nearest id, and its number among those of its kind there.
function pathTo(element, kind) {
  const holder = element.closest("[id]");
  return [holder.id, [...holder.querySelectorAll(kind)].indexOf(element)];
}

function elementAt([id, index], kind) {
  return index < 0 ? byID(id) : byID(id)?.querySelectorAll(kind)[index];
}

function returnTo({ y, open, boxes, focus }) {
  for (const id of open) byID(id)?.setAttribute("open", "");
  for (const [path, top] of boxes) elementAt(path, ".scroll")?.scrollTo(0, top);
  if (focus) elementAt(focus, focusable)?.focus({ preventScroll: true });
  scrollTo(0, y);
}

// showNew scrolls only if what is new in the request is out of sight.
function showNew() {
  const first = one(".fold.new") ?? byID("new") ?? byID("reply");
  const top = first?.getBoundingClientRect().top;
  const covered = byID("request")?.getBoundingClientRect().bottom ?? 0;
  if (top < covered || top > innerHeight - 100) first.scrollIntoView();
}

// refresh swaps in the page as it is now, and keeps the reader's place.
async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!fresh) return; // the server is too busy for a page
  if (fresh.dataset.owner !== one("main").dataset.owner) return location.reload();
  const was = place();
  const atEnd = scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 2;
  const typed = all("main .filters [name]").map((field) => [field.name, field.value]);
  one("main").replaceWith(fresh);
  for (const [name, value] of typed) {
    const field = one(".filters")?.elements[name];
    if (field) field.value = value;
  }
  returnTo(was);
  const landmark = was.landmark && byID(was.landmark[0]);
  if (atEnd) scrollTo(0, root.scrollHeight);
  else if (landmark) scrollBy(0, landmark.getBoundingClientRect().top - was.landmark[1]);
}

async function follow() {
  const { watch, version, owner } = one("main").dataset;
  if (!watch) return;
  let wait = pollMilliseconds;
  const busy = document.hidden || document.activeElement.matches("input, select") || !getSelection().isCollapsed;
  try {
    if (!busy) {
      const response = await fetch(watch);
      if (response.status === 401 && owner) return location.reload(); // to sign in again
      const trouble = response.status === 401 ? "Open the viewer's new URL" : "The server is busy";
      one("#status").textContent = response.ok ? "" : trouble;
      if (response.ok && (await response.text()) !== version) {
        await refresh();
        if (one("main").dataset.version === "unfinished") wait = 0;
      }
    }
  } catch {
    one("#status").textContent = "The viewer has stopped";
  }
  setTimeout(follow, wait);
}

// No page is cached, so Back loads it anew and must be told where the reader was.
const placeKey = () => `place ${location.pathname}${location.search}`;
addEventListener("pagehide", () => sessionStorage.setItem(placeKey(), JSON.stringify(place())));

addEventListener("DOMContentLoaded", () => {
  const returning = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const was = JSON.parse(sessionStorage.getItem(returning ? placeKey() : "carried"));
  sessionStorage.removeItem("carried");
  if (was) returnTo(was);
  const linkedToRequest = !was && !location.hash && address.searchParams.has("request");
  if (was?.showNew || linkedToRequest) showNew();
  follow();
});
