// Makes the server-rendered page live. It fetches the same page and swaps <main>, so results are drawn in one place.

const TYPING_PAUSE_MS = 90;
const form = document.querySelector("form[role=search]");
const input = document.getElementById("q");
const status = document.getElementById("status");
let timer, request, counted;
let shown = location.search;

const isDraft = () => new URLSearchParams(location.search).has("typing");
// Safari ends a composition before the keydown of the Enter that ended it, and gives that key this code.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

const formUrl = () => `?${new URLSearchParams(new FormData(form))}`;

function cancel() {
  clearTimeout(timer);
  request?.abort();
}

async function load(url) {
  cancel();
  request = new AbortController();
  const response = await fetch(url, { signal: request.signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("filters")) throw new Error(`HTTP ${response.status}`, { cause: response.status });
  return page;
}

function draw(page) {
  for (const part of ["main", "#filters"]) document.querySelector(part).replaceWith(page.querySelector(part));
  document.title = page.title;
  status.className = "unseen";
  status.textContent = document.getElementById("summary")?.textContent ?? "";
  shown = location.search;
}

// A run of keystrokes makes one history entry, which a finished search then takes over.
async function go(url, { leaveOnError = true } = {}) {
  try {
    const page = await load(url);
    const replace = isDraft() || new URL(url, location).href === location.href;
    history[replace ? "replaceState" : "pushState"](null, "", url);
    draw(page);
    return true;
  } catch (error) {
    if (error.name === "AbortError") return false;
    const isBusy = error.cause === 429;
    if (leaveOnError && !isBusy) return location.assign(url);
    status.className = "offline";
    status.textContent = isBusy ? status.dataset.busy : status.dataset.offline;
  }
}

function typed() {
  cancel();
  timer = setTimeout(() => go(`${formUrl()}&typing=1`, { leaveOnError: false }), TYPING_PAUSE_MS);
}

input.addEventListener("input", (event) => event.isComposing || typed());
input.addEventListener("compositionstart", cancel);
input.addEventListener("compositionend", typed);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (matchMedia("(pointer: coarse)").matches) input.blur(); // puts the keyboard away
  go(formUrl());
});

addEventListener("popstate", () => {
  if (location.search === shown) return;
  const parameters = new URLSearchParams(location.search);
  input.value = parameters.get("q") ?? "";
  // A request that names its page is not counted as a new search.
  if (!parameters.has("page")) parameters.set("page", 1);
  load(`?${parameters}`).then(draw, (error) => error.name === "AbortError" || location.reload());
});

// Opening a hit is what shows that a query typed without Enter was meant.
function countDraft(event) {
  if (!event.target.closest(".hit, .section") || !isDraft() || counted === location.search) return;
  counted = location.search;
  fetch(`api/count${counted}`, { method: "POST", keepalive: true }).catch(() => {});
}

document.addEventListener("auxclick", countDraft);
document.addEventListener("click", async (event) => {
  countDraft(event);
  const link = event.target.closest(".chips a, .note a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  input.value = new URL(link.href).searchParams.get("q");
  if ((await go(link.href)) && !matchMedia("(pointer: coarse)").matches) input.focus();
});

// Up and down go through the box, the row of suggestions and the hits; left and right along that row.
document.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const here = document.activeElement;
  const chips = [...document.querySelectorAll(".chips a")];
  const rows = [input, ...chips.slice(0, 1), ...document.querySelectorAll(".hit")];
  const row = rows.indexOf(chips.includes(here) ? chips[0] : here);
  const down = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const along = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  let next;
  if (down && row >= 0) next = rows[row + down];
  else if (along && chips.includes(here)) next = chips[chips.indexOf(here) + along];
  else if (here !== input && (event.key === "/" || event.key === "Escape")) next = input;
  else if (row > 0 && /^(\S|Backspace)$/u.test(event.key)) focusOn(input); // and the key goes on to the box
  if (!next) return;
  event.preventDefault();
  focusOn(next);
});

function focusOn(element) {
  element.focus();
  if (element === input) input.setSelectionRange(input.value.length, input.value.length);
}
