// Keeps the floating button off the page's own fixed controls, such as a back-to-top button, a chat or a cookie notice.

const GAP = 12, LOOK_EVERY_MS = 250;

// The boxes of what is fixed at a point. A tall one is part of the page's layout, unless clicks go through it.
function controlsAt(x, y, host, root = document) {
  const found = root.elementsFromPoint(x, y).filter((element) => element !== host && element.getRootNode() === root);
  return found.flatMap((element) => {
    const inner = element.shadowRoot ? controlsAt(x, y, host, element.shadowRoot) : [];
    const fixed = ancestors(element).find((outer) => /fixed|sticky/.test(getComputedStyle(outer).position));
    const box = fixed && (getComputedStyle(fixed).pointerEvents === "none" ? element : fixed).getBoundingClientRect();
    return box && box.height < innerHeight / 2 ? [box, ...inner] : inner;
  });
}

function controlsUnder({ left, right, top, bottom }, shift, host) {
  const boxes = [];
  for (let x = left; x < right + 20; x += 20) {
    for (const y of [top, (top + bottom) / 2, bottom]) boxes.push(...controlsAt(Math.min(x, right), y + shift, host));
  }
  return boxes;
}

// It moves towards the middle of the window until it is clear, and stays at home if there is no room.
function stepAside(button, host) {
  button.style.translate = "";
  const own = button.getBoundingClientRect(), isLow = own.top > innerHeight / 2;
  for (let shift = 0, steps = 0; own.width && steps < 5 && Math.abs(shift) < innerHeight * 0.6; steps++) {
    const boxes = controlsUnder(own, shift, host);
    if (!boxes.length) return (button.style.translate = `0 ${shift}px`);
    const shifts = boxes.map((box) => (isLow ? box.top - GAP - own.bottom : box.bottom + GAP - own.top));
    shift = isLow ? Math.min(...shifts) : Math.max(...shifts);
  }
}

// Controls come and go as the page scrolls, and as its scripts run.
function whenPageChanges(look) {
  let timer;
  const soon = () => (timer ??= setTimeout(() => ((timer = null), look()), LOOK_EVERY_MS));
  for (const type of ["scroll", "resize", "transitionend", "animationend", "click"]) addEventListener(type, soon, true);
  new MutationObserver(soon).observe(document, { childList: true, subtree: true, attributeFilter: ["class", "style", "hidden"] });
}
