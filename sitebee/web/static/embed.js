// sitebee's search dialog: <script src="https://search.example.org/embed.js" defer></script>
// It builds its DOM node by node and adopts its style sheet, so a strict Content-Security-Policy accepts it.
(() => {
  "use strict";
  const script = document.currentScript;
  const settings = script.dataset;
  const home = new URL(".", script.src);
  const TYPING_PAUSE_MS = 90;

  const WORDS = {
    en: { search: "Search", close: "Close", all: "All results", nothing: "Nothing found. Try fewer or other words.",
      corrected: "Showing results for", popular: "Popular searches", failed: "Search is unavailable.", found: "Results",
      busy: "Too many searches. Wait a little, then press Enter." },
    zh: { search: "搜索", close: "关闭", all: "全部结果", nothing: "没有找到结果，请换个关键词试试。",
      corrected: "已为您显示以下内容的结果", popular: "热门搜索", failed: "搜索暂时不可用。", found: "搜索结果",
      busy: "搜索过于频繁，请稍后按回车键重试。" },
    ru: { search: "Поиск", close: "Закрыть", all: "Все результаты", nothing: "Ничего не найдено. Попробуйте другие слова.",
      corrected: "Результаты по запросу", popular: "Часто ищут", failed: "Поиск недоступен.", found: "Результаты",
      busy: "Слишком много запросов. Подождите и нажмите Enter." },
  };
  const language = [settings.lang ?? "", ...navigator.languages, "en"]
    .map((tag) => tag.toLowerCase().split("-")[0])
    .find((code) => Object.hasOwn(WORDS, code));
  const words = WORDS[language];

  // Sizes are in px, because rem follows the host page. An important rule in here beats one out there.
  const STYLE = `
    :host { all: initial !important; display: contents !important; }
    :host::before, :host::after { content: none !important; }
    * { box-sizing: border-box; }
    [hidden] { display: none !important; }
    dialog, .open {
      --card: #fff; --soft: #f6f3eb; --line: #e5e0d3; --ink: #211e18; --muted: #655e50; --link: #174ea6;
      --mark: #fdeeb8; --focus: #a86a00;
      color-scheme: light dark; direction: ltr; color: var(--ink); background: var(--card);
      border: 1px solid var(--line); font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
    }
    @media (prefers-color-scheme: dark) {
      dialog, .open {
        --card: #201f1b; --soft: #2e2c26; --line: #3d3a32; --ink: #f3efe5; --muted: #b3ac9c; --link: #9cc0ff;
        --mark: #55430f; --focus: #f7b928;
      }
    }
    :focus-visible { outline: 2px solid var(--focus); outline-offset: -2px; }
    button { font: inherit; color: inherit; cursor: pointer; }
    .open { position: fixed; right: 20px; bottom: 20px; z-index: 2147483647; padding: 9px 16px; border-radius: 24px;
      box-shadow: 0 4px 16px #0003; }
    kbd { margin-left: 10px; color: var(--muted); font: 12px system-ui, sans-serif; }
    dialog { width: min(660px, 100vw - 16px); max-width: none; max-height: 78dvh; margin: 10dvh auto auto; padding: 0;
      border-radius: 16px; box-shadow: 0 24px 64px #0005; overflow: hidden; flex-direction: column; }
    dialog[open] { display: flex; }
    dialog::backdrop { background: #17161399; }
    .top { display: flex; align-items: center; gap: 8px; padding: 8px 14px 8px 20px; border-bottom: 2px solid #f7b928; }
    input { flex: 1; min-width: 0; padding: 10px 0; border: 0; background: none; color: inherit; font: inherit; font-size: 18px; }
    input:focus-visible { outline: 0; }
    input::placeholder { color: var(--muted); }
    .top button, .chips button { padding: 4px 12px; border: 1px solid var(--line); border-radius: 16px; background: none;
      font-size: 13px; white-space: nowrap; }
    .chips { display: flex; flex: none; flex-wrap: wrap; gap: 6px; padding: 10px 20px; }
    .chips button:hover { border-color: var(--focus); }
    .note { margin: 0; padding: 12px 20px; color: var(--muted); }
    .note:empty, .chips:empty { padding: 0; }
    .note:not(:empty) + .chips { margin-top: -10px; }
    .hits { padding: 4px 8px 8px; overflow-y: auto; overscroll-behavior: contain; }
    .hit { display: block; padding: 9px 12px; border-radius: 10px; color: inherit; text-decoration: none; }
    .hit:hover, .hit[aria-selected=true] { background: var(--soft); }
    .hit[aria-selected=true] { box-shadow: inset 3px 0 var(--focus); }
    .title, .address, .place { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
    .title { color: var(--link); font-size: 16px; font-weight: 500; }
    .address { color: var(--muted); font-size: 12px; }
    .place { font-size: 14px; font-weight: 500; }
    .snippet { display: block; font-size: 14px; overflow-wrap: anywhere; }
    mark { border-radius: 3px; background: var(--mark); color: inherit; }
    .title mark { background: none; font-weight: 700; }
    .all { padding: 11px 20px; border-top: 1px solid var(--line); color: var(--link); font-size: 14px; text-decoration: none; }
    @media (max-width: 600px) { dialog { margin-top: 8px; max-height: calc(100dvh - 16px); } kbd { display: none; } }`;

  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  const input = make("input", {
    role: "combobox", "aria-label": words.search, "aria-controls": "hits", "aria-expanded": false,
    "aria-autocomplete": "list", placeholder: words.search, maxlength: 2000, autocomplete: "off",
    autocapitalize: "off", spellcheck: false, enterkeyhint: "go",
  });
  const closer = make("button", { type: "button" }, words.close);
  const note = make("p", { class: "note", role: "status" });
  const chips = make("div", { class: "chips" });
  const list = make("div", { class: "hits", id: "hits", role: "listbox", "aria-label": words.found, hidden: "" });
  const all = make("a", { class: "all", hidden: "" });
  const dialog = make("dialog", { "aria-label": words.search, lang: language },
    make("div", { class: "top" }, input, closer), note, chips, list, all);
  const host = document.createElement("sitebee-search");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(dialog);

  let timer, request, counted, selected = 0, shownQuery = "";

  function address(path, parameters) {
    const url = new URL(path, home);
    url.search = new URLSearchParams(settings.site ? { ...parameters, site: settings.site } : parameters);
    return url;
  }

  async function ask(path, parameters) {
    const response = await fetch(address(path, parameters), { signal: request.signal, credentials: "omit" });
    if (!response.ok) throw new Error(`HTTP ${response.status}`, { cause: response.status });
    return response.json();
  }

  // Offsets count code points, where JavaScript's own count UTF-16 units.
  function marked(text, matches) {
    const characters = [...text], nodes = [];
    let done = 0;
    for (const [start, end] of matches) {
      nodes.push(characters.slice(done, start).join(""), make("mark", {}, characters.slice(start, end).join("")));
      done = end;
    }
    return [...nodes, characters.slice(done).join("")];
  }

  function drawHit(hit, number) {
    const link = make("a", { class: "hit", id: `hit-${number}`, role: "option", tabindex: -1, lang: hit.language },
      make("span", { class: "title", dir: "auto" }, ...marked(hit.title || hit.url, hit.title_matches)),
      make("span", { class: "address" }, hit.url.replace(/^\w+:\/\//, "")),
      make("span", { class: "place", dir: "auto" }, ...marked(hit.section, hit.section_matches)),
      make("span", { class: "snippet", dir: "auto" }, ...marked(hit.snippet, hit.matches)));
    if (/^https?:\/\//.test(hit.url)) link.href = hit.anchor && !hit.url.includes("#") ? `${hit.url}#${hit.anchor}` : hit.url;
    return link;
  }

  function drawChip(query) {
    const chip = make("button", { type: "button" }, query);
    chip.addEventListener("click", () => {
      input.value = query;
      input.focus();
      update();
    });
    return chip;
  }

  function draw(query, message, suggestions = [], { hits = [], total = 0 } = {}) {
    shownQuery = query;
    note.textContent = message;
    chips.replaceChildren(...suggestions.map(drawChip));
    list.replaceChildren(...hits.map(drawHit));
    list.hidden = all.hidden = !hits.length;
    input.setAttribute("aria-expanded", hits.length > 0);
    all.href = address("./", { q: query, typing: 1 });
    all.textContent = `${words.all} (${total.toLocaleString(language)}) →`;
    select(0);
  }

  function select(number) {
    const hits = [...list.children];
    selected = (number + hits.length) % hits.length || 0;
    hits.forEach((hit, at) => hit.setAttribute("aria-selected", at === selected));
    if (!hits.length) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", hits[selected].id);
    hits[selected].scrollIntoView({ block: "nearest" });
  }

  function cancel() {
    clearTimeout(timer);
    request?.abort();
  }

  async function update() {
    cancel();
    request = new AbortController();
    const q = input.value;
    try {
      if (!q.trim()) {
        const { queries } = await ask("api/popular", { limit: 6 });
        return draw(q, queries.length ? words.popular : "", queries.map((entry) => entry.query));
      }
      const [results, { suggestions }] = await Promise.all([
        ask("api/search", { q, typing: 1, limit: 8 }), ask("api/suggest", { q, limit: 4 })]);
      const correction = results.suggestion ? `${words.corrected}: ${results.suggestion}` : "";
      draw(q, results.total ? correction : words.nothing, suggestions, results);
    } catch (error) {
      if (error.name === "AbortError") return;
      if (error.cause === 429) return draw(null, words.busy);
      draw(null, words.failed);
      console.warn(`sitebee: cannot search ${home}. Is ${location.origin} among its allowed_origins?`, error);
    }
  }

  function typed() {
    cancel();
    timer = setTimeout(update, TYPING_PAUSE_MS);
  }

  // Searches made while typing are not counted until the visitor acts on one.
  function count() {
    if (!shownQuery?.trim() || counted === shownQuery) return;
    counted = shownQuery;
    fetch(address("api/count", { q: counted }), { method: "POST", keepalive: true, credentials: "omit" }).catch(() => {});
  }

  function open() {
    if (!host.isConnected) document.body.append(host); // a page's router may have replaced the body
    if (!dialog.open) dialog.showModal();
    input.focus();
    input.select();
    update();
  }

  input.addEventListener("input", (event) => event.isComposing || typed());
  input.addEventListener("compositionstart", cancel);
  input.addEventListener("compositionend", typed);
  input.addEventListener("keydown", async (event) => {
    // Safari ends a composition before the keydown of the Enter that ended it, and gives that key this code.
    if (event.isComposing || event.keyCode === 229) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (step) return select(selected + step);
    if (shownQuery !== input.value) await update();
    if (shownQuery !== input.value) return;
    count();
    list.children[selected]?.click();
  });

  closer.addEventListener("click", () => dialog.close());
  dialog.addEventListener("auxclick", (event) => event.target.closest("a") && count());
  dialog.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (link) count();
    // A link within the same page does not unload it.
    if (event.target === dialog || (link && !(event.ctrlKey || event.metaKey || event.shiftKey))) dialog.close();
  });
  // The host page would take these keys for its own shortcuts, since it cannot see that they are in a text box.
  for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());

  addEventListener("keydown", (event) => {
    // On a Russian layout the K key types another letter.
    const isK = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "k" : event.code === "KeyK";
    if (!isK || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    event.preventDefault();
    dialog.open ? dialog.close() : open();
  }, true);
  addEventListener("click", (event) => {
    if (!event.target.closest?.("[data-sitebee-open]")) return;
    event.preventDefault();
    open();
  });

  function start() {
    // A phone has no Ctrl key, so a page without a button of its own gets ours.
    if (settings.button !== "none" && !document.querySelector("[data-sitebee-open]")) {
      const shortcut = make("kbd", { "aria-hidden": true }, /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K");
      const button = make("button", { class: "open", type: "button", lang: language }, words.search, shortcut);
      button.addEventListener("click", open);
      root.append(button);
    }
    document.body.append(host);
  }

  document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", start) : start();
})();
