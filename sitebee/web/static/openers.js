// The keys and elements that open the dialog. A theme often has a search of its own on the same ones.
// We take their events on `window`, in the capture phase, so that no later listener hears them. A listener that was there
// before us cannot be outrun, so what it opened is dismissed, before the browser has drawn it.

const RIVAL_MS = 1000; // how long a theme may take to open its search
const FIELD = "input:not([type=button], [type=submit], [type=checkbox], [type=radio]), textarea, select";

function take(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// As a visitor would: with Esc. Only a real key closes a <dialog>.
function dismiss(rival) {
  const escape = { key: "Escape", code: "Escape", keyCode: 27, which: 27, bubbles: true, cancelable: true, composed: true };
  for (const type of ["keydown", "keyup"]) rival.dispatchEvent(new KeyboardEvent(type, escape));
  rival.closest("dialog")?.close();
  rival.blur();
}

// `isOpener` says whether a node opens the dialog. `open` may be given the start of a query.
function watchOpeners({ dialog, host, isOpener, open, close }) {
  const isOnOpener = (event) => event.composedPath().some(isOpener);
  let takenAt = -Infinity;

  // An earlier listener shows itself by moving the focus, or by claiming the event.
  function undoRival(event) {
    const focused = document.activeElement, hasMoved = focused && !event.composedPath().includes(focused);
    takenAt = performance.now();
    if (hasMoved || event.defaultPrevented) dismiss(hasMoved ? focused : document.body);
    if (hasMoved) event.composedPath()[0].focus?.({ preventScroll: true });
  }

  function takeOver(event, action) {
    undoRival(event);
    take(event);
    action();
  }

  addEventListener("keydown", (event) => {
    const { key = "" } = event, [target] = event.composedPath(), isCommand = event.ctrlKey || event.metaKey;
    if (!document.body || key === "Escape" || isComposing(event)) return;
    // On a Russian layout the K key types another letter.
    const isK = /^[a-z]$/i.test(key) ? key.toLowerCase() === "k" : event.code === "KeyK";
    if (isK && isCommand && !event.shiftKey && !event.altKey) return takeOver(event, dialog.open ? close : open);
    if (isCommand || event.altKey) return;
    if (dialog.open) return key === "/" && event.target === host && undoRival(event);
    // Our own box keeps the focus for a moment after the dialog has closed.
    const inField = event.target !== host && (target.matches?.(FIELD) || target.isContentEditable);
    if (isOnOpener(event) && /^(.|Enter)$/u.test(key) && (inField || key === "Enter" || key === " ")) {
      takeOver(event, () => open(/^[^\s/]$/u.test(key) ? key : undefined));
    } else if (key === "/" && !inField) takeOver(event, open);
  }, true);

  addEventListener("click", (event) => isOnOpener(event) && takeOver(event, open), true);
  // Pasted and composed text comes with no key that we could take.
  addEventListener("input", (event) => {
    const [field] = event.composedPath();
    if (!isOnOpener(event) || !field.matches(FIELD) || event.isComposing) return;
    const query = field.value;
    field.value = "";
    takeOver(event, () => open(query));
  }, true);

  // A theme's search may also start on a press, or when its box gets the focus.
  for (const type of ["pointerdown", "mousedown", "touchstart", "focus", "focusin", "focusout"]) {
    addEventListener(type, (event) => {
      const leadsToOpener = type === "focusout" && ancestors(event.relatedTarget).some(isOpener);
      if (!leadsToOpener && !isOnOpener(event)) return;
      event.stopImmediatePropagation();
      // A box that had the focus would get it back afterwards, and bring up a phone's keyboard.
      if (type === "mousedown" && event.target.matches(FIELD)) event.preventDefault();
    }, true);
  }

  // While ours is open, only another modal dialog can take the focus.
  addEventListener("focusin", ({ target }) => {
    const isRival = dialog.open && target !== host && performance.now() - takenAt < RIVAL_MS;
    if (isRival) queueMicrotask(() => target.closest("dialog[open]") && dismiss(target));
  }, true);
}

function ancestors(node) {
  const parent = node?.parentElement ?? node?.getRootNode().host;
  return node ? [node, ...ancestors(parent)] : [];
}
