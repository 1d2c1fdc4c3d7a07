// The dialog's own part: its place on another site's page, and that page's theme.
// It builds its DOM node by node and adopts its style sheet, so a strict Content-Security-Policy accepts it.

// A module has no currentScript, and a classic script may not even mention import.meta. A stack names both.
const source = document.currentScript?.src || new Error().stack.match(/https?:\/\/[^/]+\/.*?(?=:\d+:\d+)/)[0];
const home = new URL(".", source).href;

// A second tag, or a page's router that runs the tag again, finds the dialog in place.
const INSTALLED = Symbol.for(`sitebee ${home}`);
if (window[INSTALLED]) return window[INSTALLED]();

function isOurs(script) {
  const imported = script.text.match(/import\(\s*["'](.+?)["']/)?.[1];
  return (script.src || (imported && URL.parse(imported, document.baseURI)?.href)) === source;
}

let settings = {}, openers;
function readSettings() {
  const tags = [...document.scripts].filter(isOurs);
  if (tags.length) settings = Object.assign({}, ...tags.map((tag) => tag.dataset));
  openers = ["[data-sitebee-open]", settings.opener].filter(Boolean).join();
  try {
    document.querySelector(openers);
  } catch {
    console.warn(`sitebee: data-opener is not a CSS selector: ${settings.opener}`);
    openers = "[data-sitebee-open]";
  }
}
readSettings();

const language = [settings.lang ?? "", ...navigator.languages, "en"]
  .map((tag) => tag.toLowerCase().split("-")[0])
  .find((code) => Object.hasOwn(WORDS, code));
const words = WORDS[language];

const icon = (d) => make("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, make("path", { d }));
const lens = () => icon("M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0Zm-1.5 5 5 5");
// Esc would only empty a box of the type search.
const input = make("input", {
  name: "q", role: "searchbox", "aria-label": words.search, placeholder: words.search, maxlength: 2000,
  autocomplete: "off", autocapitalize: "off", spellcheck: false, enterkeyhint: "go",
});
const closer = make("button", { type: "button", class: "close", "aria-label": words.close }, icon("m6 6 12 12m0-12L6 18"));
const form = make("form", { class: "box" }, lens(), input, closer);
const status = make("p", { class: "unseen", role: "status" });
const holder = make("div", { class: "holder", tabindex: -1 });
const dialog = make("dialog", { "aria-label": words.search }, form, status, holder);
const button = make("button", { class: "open", type: "button", hidden: "" }, lens(), words.search,
  make("kbd", { "aria-hidden": true }, /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K"));
const probe = make("span", { hidden: "" });
const theme = make("div", { class: "theme", lang: language }, dialog, button, probe);
const host = make("sitebee-search", {});
const root = host.attachShadow({ mode: "open" });
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE);
root.adoptedStyleSheets = [sheet];
root.append(theme);

function fallback(query) {
  const address = settings.fallback?.replace("%s", encodeURIComponent(query));
  return address && /^https?:$/.test(URL.parse(address, location)?.protocol) && address;
}

const isStaff = "staff" in settings;
const live = liveSearch({ area: dialog, form, holder, status, home, language, inDialog: true, signedOut, fallback, isStaff });

function signedOut() {
  input.value = "";
  live.searchBox("return");
}

// Mixing turns a colour of any notation into sRGB.
function channels(colour) {
  probe.style.color = `color-mix(in srgb, ${colour}, ${colour})`;
  return (getComputedStyle(probe).color.match(/-?[\d.]+(e-?\d+)?/g) ?? []).map(Number);
}

// Every theme has its own switch for dark mode, so we look at the outcome: the page's background, or else its text.
function followTheme() {
  const isLight = ([red, green, blue]) => 0.3 * red + 0.6 * green + 0.1 * blue > 0.5;
  const styles = [document.body, document.documentElement].map((element) => getComputedStyle(element));
  const background = styles.map((style) => channels(style.backgroundColor)).find(([, , , alpha = 1]) => alpha > 0.5);
  const isDark = background ? !isLight(background) : isLight(channels(styles[0].color));
  theme.style.colorScheme = /^(light|dark)$/.test(settings.theme) ? settings.theme : isDark ? "dark" : "light";
}

const entry = historyEntry({ dialog, open, close });
let openedOn;

function open(typed) {
  attach(); // a page's router may have replaced the body
  if (!dialog.open) dialog.showModal();
  entry.add();
  if (typed) input.value = typed;
  input.focus();
  if (!typed) input.select();
  const page = location.origin + location.pathname;
  if (page === openedOn) return live.searchBox("return");
  openedOn = page;
  // The server knows this page's version and language. An attribute outranks it, even an empty one.
  const { site, version, language: only } = settings;
  const parameters = { q: input.value, site, version, language: only, opened_on: page, typing: 1 };
  live.search(Object.entries(parameters).filter(([, value]) => value !== undefined), "return");
}

function close(nextUrl) {
  live.stop();
  dialog.close();
  entry.remove(nextUrl);
}

let pressed;
closer.addEventListener("click", () => close());
dialog.addEventListener("cancel", live.stop);
dialog.addEventListener("close", () => dialog.open || entry.remove());
dialog.addEventListener("pointerdown", (event) => (pressed = event.target));
dialog.addEventListener("pointerup", (event) => event.target === dialog || (pressed = null));
dialog.addEventListener("click", (event) => {
  // A drag that crosses the dialog's edge also ends in a click on it. A link within the same page does not unload it.
  if (event.target === dialog && pressed === dialog) return close();
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || isModified(event)) return;
  if (!entry.isAdded()) return close();
  event.preventDefault();
  close(link.href);
});
// The host page would take these keys for its own shortcuts, since it cannot see that they are in a text box.
// Nor should it hear of the focus going back to its own search box.
for (const type of ["keydown", "keypress", "keyup", "focusin", "focusout"]) {
  dialog.addEventListener(type, (event) => event.stopPropagation());
}

button.addEventListener("click", () => open());
watchOpeners({ dialog, host, isOpener: (node) => node.matches?.(openers), open, close });

const themeWatcher = new MutationObserver(followTheme);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => host.isConnected && followTheme());
addEventListener("transitionend", (event) => event.target.contains?.(host) && followTheme());
addEventListener("load", () => host.isConnected && followTheme());

// A phone has no Ctrl key, so a page that shows no button of its own gets ours.
function placeButton() {
  if (dialog.open) return;
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
  button.hidden = settings.button === "none" || [...document.querySelectorAll(openers)].some(isShown);
  if (!button.hidden) stepAside(button, host);
}

whenPageChanges(() => document.readyState === "loading" || (host.isConnected ? placeButton() : attach()));

function attach() {
  readSettings();
  if (!host.isConnected) document.body.append(host);
  placeButton();
  for (const element of [document.documentElement, document.body]) themeWatcher.observe(element, { attributes: true });
  followTheme();
}

// A page that was reloaded with the dialog open is still on its entry.
const start = () => (entry.isOnEntry() ? open() : attach());
window[INSTALLED] = () => (document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", start) : start());
window[INSTALLED]();
