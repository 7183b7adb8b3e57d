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

// stay goes to another address of the same session without losing the scroll.
function stay(href) {
  sessionStorage.scroll = scrollY;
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
    text = `Request ${request}: ${sent} sent of ${full}, ${cached} cached`;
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
    stay(link.getAttribute("href"));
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

// refresh swaps in the page as it is now, and keeps the reader's place.
async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const open = all("details[open]").map((details) => details.id);
  const scrolls = all(".scroll").map((box) => box.scrollTop);
  const focused = document.activeElement.matches("[data-row]") && document.activeElement.closest("[id]").id;
  const atEnd = scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 2;
  one("main").replaceWith(fresh);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  all(".scroll").forEach((box, i) => (box.scrollTop = scrolls[i] ?? 0));
  const row = focused && document.getElementById(focused);
  if (row) (row.querySelector("summary") ?? row).focus({ preventScroll: true });
  if (atEnd) scrollTo(0, root.scrollHeight);
}

async function follow() {
  const { watch, version } = one("main").dataset;
  if (!watch) return;
  let wait = pollMilliseconds;
  const busy = document.hidden || document.activeElement.matches("input") || !getSelection().isCollapsed;
  try {
    if (!busy) {
      const response = await fetch(watch);
      one("#status").textContent = response.ok ? "" : "Open the viewer's new URL";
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

addEventListener("DOMContentLoaded", () => {
  if (sessionStorage.scroll) scrollTo(0, Number(sessionStorage.scroll));
  sessionStorage.removeItem("scroll");
  follow();
});
