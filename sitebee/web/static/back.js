// On a phone the dialog looks like a page, so Back should close it. It has an entry in the history while it is open.
// The entry has the page's own URL and state, so a router that hears of it finds itself where it was.

const PHONE = matchMedia("(pointer: coarse), (max-width: 600px)");
const ROUTER_MS = 1000; // how long a router may take to answer a step back

// A router takes any step back for an arrival, and scrolls to the top or to the fragment.
function holdScroll({ url, left, top }) {
  const held = new AbortController(), options = { capture: true, passive: true, signal: held.signal };
  addEventListener("scroll", () => location.href === url && scrollTo({ left, top, behavior: "instant" }), options);
  for (const type of ["pointerdown", "wheel", "keydown"]) addEventListener(type, () => held.abort(), options);
  setTimeout(() => held.abort(), ROUTER_MS);
}

function historyEntry({ dialog, open, close }) {
  const isOnEntry = () => history.state?.sitebeeDialog === true;
  let state = "absent"; // or "added", or "leaving" during our own step back. A router may overwrite history.state.
  let below, next; // the page under the dialog, and the URL that waits for that step

  function add() {
    if (state !== "absent" || !(PHONE.matches || isOnEntry())) return;
    below = { url: location.href, left: scrollX, top: scrollY };
    if (!isOnEntry()) history.pushState({ ...history.state, sitebeeDialog: true }, "");
    state = "added";
  }

  // A link is followed after the step back, so that its page takes the entry's place.
  function remove(nextUrl) {
    if (state !== "added") return;
    state = "leaving";
    next = nextUrl;
    history.back();
  }

  addEventListener("popstate", () => {
    const was = state;
    state = "absent";
    if (was === "absent") return isOnEntry() && open(); // by Forward
    if (was === "leaving" && next) return location.assign(next);
    holdScroll(below);
    if (was === "added") close();
    else if (dialog.open) add();
  });

  return { add, remove, isOnEntry, isAdded: () => state === "added" };
}
