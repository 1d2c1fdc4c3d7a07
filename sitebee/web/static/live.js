// What the search page and the dialog share: searching as the visitor types, waiting and failing, the keys,
// recent searches and reports. The server draws the panel below the box, and this swaps it in.

const TYPING_PAUSE_MS = 90, SLOW_MS = 1000, REST_MS = 2000, PATIENCE_MS = 8000;
const RECENT_SEARCHES = 6;
// Any other page that comes with a 200 is a proxy's own form for signing in.
const PROBLEMS = { 200: "signed_out", 400: "bad_request", 401: "signed_out", 429: "slow_down_advice" };
const TOUCH = matchMedia("(pointer: coarse)");

function make(tag, attributes, ...children) {
  const space = /^(svg|path)$/.test(tag) ? "2000/svg" : "1999/xhtml";
  const element = document.createElementNS(`http://www.w3.org/${space}`, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const isModified = (event) => event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
// Safari ends a composition before the keydown of the Enter that ended it, and gives that key this code.
const isComposing = (event) => event.isComposing || event.keyCode === 229;
const sameQuery = (query) => query.trim().replace(/\s+/g, " ").toLowerCase();

// Storage may be full, or forbidden. Searching goes on without it.
function storedList(key) {
  function read() {
    try {
      return JSON.parse(localStorage.getItem(key)).filter((query) => typeof query === "string");
    } catch {
      return [];
    }
  }
  function write(queries) {
    try {
      queries.length ? localStorage.setItem(key, JSON.stringify(queries)) : localStorage.removeItem(key);
    } catch {}
  }
  return { read, write };
}

const unstoredList = (kept = []) => ({ read: () => kept, write: (queries) => (kept = queries) });

// Version 0.2.0 stored staff's queries among the visitors', under these keys.
try {
  for (const key of Object.keys(localStorage)) if (key.startsWith("sitebee recent ")) localStorage.removeItem(key);
} catch {}

// `area` hears the keys, and `holder` holds the panel. `drawn` is told of each new panel, and why it was asked for:
// "typing", "query" for one that the visitor chose, "filter" for one among the facets, "page", any other "view", or "return".
// `signedOut` is called in its place if staff return as mere visitors.
function liveSearch({ area, form, holder, status, home, language, inDialog = false, drawn, signedOut, fallback, isStaff = false }) {
  const input = form.elements.q, words = WORDS[language];
  // No script can be there when a sign-in ends, so staff's queries are never stored: see `adopt`.
  let recent = storedList(`sitebee searches ${home}`);
  const counted = new Set(), clicked = new Set();
  let wanted = new URLSearchParams(), shown = null; // the parameters of the search asked for, and of the panel
  let request, slowTimer, nextStep; // the timer that sends a request, gives up on it, or reports its query
  let afterAnswer = null; // while an answer is awaited, the keys that wait for it
  let isSpelling = false;
  let isPrivate = false; // whether the last answer was for staff
  let sendsCookies = isStaff;
  let withdrawn = null; // while its panel is withdrawn, the visitor's place in it

  const find = (selector) => holder.querySelector(selector);
  const findAll = (selector) => [...holder.querySelectorAll(selector)];
  const focused = () => holder.getRootNode().activeElement;
  const keyOf = (element) => element.dataset.key ?? element.href;
  const place = () => ({ scroll: holder.scrollTop, focus: holder.contains(focused()) && (keyOf(focused()) ?? true) });
  const topOf = (element) => element.getBoundingClientRect().top;
  const isInSheet = () => Boolean(find(".sheet-foot")?.offsetParent);

  function search(parameters, reason) {
    if (reason === "return") withdraw();
    if (reason === "return" || !shown) sendsCookies = isStaff;
    request?.abort();
    clearTimeout(nextStep);
    wanted = new URLSearchParams(parameters);
    afterAnswer = [];
    holder.setAttribute("aria-busy", true);
    form.classList.add("waiting");
    slowTimer ??= setTimeout(() => (status.textContent = words.waiting), SLOW_MS);
    nextStep = setTimeout(send, reason === "typing" ? TYPING_PAUSE_MS : 0, reason);
  }

  // Unlike fetch, this parses HTML on a page that requires Trusted Types. It runs no script.
  function send(reason) {
    const sent = (request = new XMLHttpRequest());
    sent.open("GET", `${home}api/panel?${wanted}${inDialog ? "&dialog=1" : ""}`);
    sent.setRequestHeader("Accept-Language", language);
    sent.responseType = "document";
    sent.overrideMimeType("text/html");
    sent.withCredentials = sendsCookies;
    nextStep = setTimeout(fail, PATIENCE_MS, "timed_out");
    // A browser refuses the answer to a request with cookies, unless the page's origin is among the staff_origins.
    sent.onerror = () => {
      if (!sendsCookies) return fail("offline");
      sendsCookies = false;
      clearTimeout(nextStep);
      send(reason);
    };
    sent.onload = () => {
      const panel = sent.response?.querySelector(".panel[data-search]");
      panel ? answer(panel, reason) : fail(PROBLEMS[sent.status] ?? "unavailable");
    };
    sent.send();
  }

  function stop() {
    request?.abort();
    clearTimeout(nextStep);
    clearTimeout(slowTimer);
    slowTimer = afterAnswer = null;
    holder.removeAttribute("aria-busy");
    form.classList.remove("waiting");
  }

  function answer(panel, reason) {
    const keys = afterAnswer;
    stop();
    if (isSpelling && (!panel.querySelector(".hit") || panel.querySelector(".partial"))) return;
    const asked = wanted, wasPrivate = isPrivate;
    draw(panel, reason);
    adopt();
    if (wasPrivate && !isPrivate && reason === "return") return signedOut();
    const first = inDialog && find(".hit");
    status.textContent = [find("#summary"), find(".note"), first].flatMap((part) => part?.textContent ?? []).join(". ");
    drawn?.(asked, reason);
    if (reason === "query") choose();
    if (reason === "typing" && !isSpelling) nextStep = setTimeout(report, REST_MS);
    for (const press of keys) press();
  }

  function fail(problem) {
    stop();
    shown = null;
    const query = input.value, actions = make("p", { class: "row" });
    const retry = make("button", { type: "button", class: "action retry" }, words.retry);
    const wholePage = `${home}?${boxParameters()}`;
    const signIn = make("a", { class: "action leave", href: wholePage }, words.go_sign_in);
    actions.append(problem === "signed_out" ? signIn : retry);
    const elsewhere = fallback?.(query, wholePage);
    if (elsewhere) actions.append(make("a", { class: "leave", href: elsewhere }, words.fallback));
    const notice = make("section", { class: "nothing" }, make("h2", {}, words[problem]), actions);
    draw(make("div", { class: "panel answer" }, make("div", { class: "listing" }, notice)));
    status.textContent = words[problem];
    if (problem === "offline" && inDialog) {
      console.warn(`sitebee: cannot search ${home}. Is ${location.origin} among its allowed_origins?`);
    }
  }

  // The focus stays on the same link if the new panel has it, and is never lost. A filter stays under the finger.
  function draw(panel, reason) {
    const { scroll, focus } = (focused() === holder && withdrawn) || place(), top = focus && topOf(focused());
    if (reason !== "filter") holder.dataset.sheet = "closed";
    holder.replaceChildren(panel);
    for (const link of findAll("a[href^='?'], a.sign-in")) link.href = home + link.getAttribute("href");
    holder.scrollTop = reason === "filter" || (withdrawn && reason === "return") ? scroll : 0;
    withdrawn = null;
    if (!focus) return;
    const same = reason === "page" ? find(".hit") : findAll("a, [data-key]").find((stop) => keyOf(stop) === focus);
    (same ?? holder).focus({ preventScroll: true });
    if (!same || !isInSheet()) return;
    const scrollBack = () => (holder.scrollTop += topOf(same) - top);
    scrollBack();
    find(".facets section:last-of-type").style.marginBottom = `${Math.max(topOf(same) - top, 0)}px`; // if the sheet got shorter
    scrollBack();
  }

  // Where the facets have no room beside the hits, they are a sheet in their place. Elsewhere only the focus moves.
  function showFilters(are) {
    holder.dataset.sheet = are ? "open" : "closed";
    if (!are || isInSheet()) holder.scrollTop = 0;
    find(are ? ".facets" : ".to-filters").focus();
  }

  function withdraw() {
    if (!isPrivate || withdrawn) return;
    withdrawn = place();
    blankOut(find(".panel"));
    status.textContent = "";
    if (withdrawn.focus) holder.focus({ preventScroll: true });
  }

  whileAway(withdraw, () => isPrivate && (!inDialog || area.open) && search(wanted, "return"));

  // Takes up the panel that is in the holder.
  function adopt() {
    wanted = shown = new URLSearchParams(find(".panel").dataset.search);
    const wasPrivate = isPrivate;
    isPrivate = "private" in find(".panel").dataset;
    if (isPrivate !== wasPrivate) recent = unstoredList(); // staff may not notice that their sign-in has ended
    const pattern = find(".recent a");
    if (!pattern) return;
    const links = recent.read().map((query) => {
      const link = pattern.cloneNode(true), url = new URL(pattern.href);
      url.searchParams.set("q", query);
      link.href = url;
      link.lastChild.textContent = query;
      return link;
    });
    pattern.replaceWith(...links);
    find(".recent").hidden = !links.length;
  }

  // What is in the box, with the filters and the order.
  function boxParameters() {
    const kept = [...wanted].filter(([name]) => !["q", "page", "typing"].includes(name));
    return new URLSearchParams([["q", input.value], ...kept]);
  }

  function searchBox(reason) {
    const parameters = boxParameters();
    if (reason === "typing" || inDialog) parameters.set("typing", 1);
    search(parameters, reason);
  }

  function tell(told, parameters) {
    const query = sameQuery(shown?.get("q") ?? "");
    if (!query || told.has(query)) return;
    told.add(query);
    const credentials = sendsCookies ? "include" : "same-origin";
    fetch(`${home}api/count?${shown}${parameters}`, { method: "POST", keepalive: true, credentials }).catch(() => {});
  }

  const report = () => tell(counted, "");

  function choose() {
    report();
    const query = shown?.get("q")?.trim();
    if (!query) return;
    const others = recent.read().filter((other) => sameQuery(other) !== sameQuery(query));
    recent.write([query, ...others].slice(0, RECENT_SEARCHES));
  }

  // Some keyboards compose every word, so the search cannot wait for a composition to end. But Latin letters may be
  // the spelling of a Chinese or Japanese word, and then it is too early to say that nothing was found.
  function typed(event) {
    const isLatin = event.isComposing && /^[a-z' ]+$/i.test(event.data);
    isSpelling = isLatin && navigator.languages.some((tag) => /^(zh|ja)\b/.test(tag));
    searchBox("typing");
  }

  input.addEventListener("input", typed);
  input.addEventListener("compositionend", typed);

  const whenAnswered = (press) => (afterAnswer ? afterAnswer.push(press) : press());

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    isSpelling = false;
    if (afterAnswer?.length) return afterAnswer.push(() => holder.contains(focused()) && focused().click());
    if (inDialog && (shown || afterAnswer)) return whenAnswered(() => (find(".hit") ? find(".hit").click() : choose()));
    if (TOUCH.matches) input.blur(); // puts the keyboard away
    searchBox("query");
  });

  function follow(event) {
    const target = event.target.closest("a[href], button[type=button]");
    if (!event.target.closest("details")) find("details")?.removeAttribute("open");
    if (!target) return;
    if (target.matches(".hit, .section, .other")) {
      choose();
      return tell(clicked, "&event=click");
    }
    if (target.matches(".all")) return choose();
    if (event.type !== "click" || isModified(event) || target.matches(".leave")) return;
    event.preventDefault();
    if (target.matches(".retry")) return search(wanted, "query");
    if (target.matches(".to-filters, .to-hits")) return showFilters(target.matches(".to-filters"));
    if (target.matches(".forget")) {
      recent.write([]);
      find(".recent").hidden = true;
      return input.focus();
    }
    const parameters = new URL(target.href).searchParams, isNew = target.matches(".query");
    if (!isNew) report();
    // In the dialog, Enter in the box opens the first hit. Whoever goes through its facets by keyboard stays among them.
    const isDone = isNew || (inDialog && !isInSheet() && (event.detail || !target.dataset.key));
    (isDone && !TOUCH.matches ? input : target).focus({ preventScroll: !isDone }); // Safari gives a clicked link no focus
    showView(parameters, isNew ? "query" : target.closest(".facets") ? "filter" : target.closest(".paging") ? "page" : "view");
  }

  function showView(parameters, reason) {
    input.value = parameters.get("q") ?? "";
    search(parameters, reason);
  }

  holder.addEventListener("click", follow);
  holder.addEventListener("auxclick", follow);
  holder.addEventListener("submit", (event) => {
    event.preventDefault();
    report();
    showView(new URLSearchParams(new FormData(event.target)), "filter");
  });

  // Up and Down go from row to row, and Left and Right along one: through completions, or a hit's further sections.
  function move(key) {
    const stops = findAll(find("details[open]") ? "summary, details a" : ".row").map((row) => [...(row.matches(".row") ? row.querySelectorAll("a, button") : [row])].filter((stop) => stop.offsetParent));
    const rows = [[input], ...stops.filter((row) => row.length)], here = focused();
    const at = rows.findIndex((row) => row.includes(here));
    let next = rows[at + (key === "ArrowDown" ? 1 : -1)]?.[0];
    if (key === "ArrowLeft" || key === "ArrowRight") {
      next = rows[at]?.[rows[at].indexOf(here) + (key === "ArrowRight" ? 1 : -1)];
    } else if (key === "ArrowDown" && at < 1) {
      // In the dialog, the first hit is chosen already while the focus is in the box.
      const hits = findAll(".hit").filter((hit) => at === 0 || inDialog || topOf(hit) >= 0);
      next = hits[inDialog && at === 0 ? 1 : 0] ?? hits[0] ?? rows[1]?.[0];
    }
    if (next === input) return focusBox();
    next?.focus({ preventScroll: true });
    next?.closest(".row")?.scrollIntoView({ block: "nearest" });
  }

  function focusBox() {
    input.focus();
    input.setSelectionRange(input.value.length, input.value.length);
  }

  area.addEventListener("keydown", (event) => {
    if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event, inBox = focused() === input, inPanel = holder.contains(focused());
    if (key === "Escape") afterAnswer &&= [];
    if (key === "Escape" && (isInSheet() || find("details[open]"))) {
      event.preventDefault();
      if (isInSheet()) return showFilters(false);
      find("details").open = false;
      return find("summary").focus();
    }
    if (isInSheet() ? !inBox : inPanel && focused().matches("input") && key !== "Escape") return;
    const isAdrift = key === "ArrowDown" && focused() === document.body && find(".hit"); // as on a page that has just loaded
    if (inBox ? /^Arrow(Up|Down)$/.test(key) : isAdrift || (inPanel && key.startsWith("Arrow"))) {
      event.preventDefault();
      inBox ? whenAnswered(() => move(key)) : move(key);
    } else if (!inBox && !inDialog && (key === "/" || key === "Escape")) {
      event.preventDefault();
      focusBox();
    } else if (inPanel && (/^(\S|Backspace)$/u.test(key) || (inDialog && key === " " && !focused().matches("button, summary")))) {
      focusBox(); // and the key goes on to the box
    }
  });

  // A search that the visitor comes back to was counted when it was made.
  function resume(parameters) {
    input.value = parameters.get("q") ?? "";
    counted.add(sameQuery(input.value));
    search(parameters, "return");
  }

  holder.dataset.sheet = "closed"; // until now, the page's address said whether it is open
  if (find(".panel")) {
    adopt();
    counted.add(sameQuery(shown.get("q") ?? ""));
  }
  return { search, searchBox, resume, stop };
}
