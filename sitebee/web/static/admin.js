// The owner's page comes back as it was left, with whatever was typed, but only if the sign-in has lasted.

const main = document.querySelector("main");
let blank, focused, question;

function withdraw() {
  question?.abort();
  if (blank) return;
  focused = document.activeElement;
  blank = blankOut(main);
}

async function askAgain() {
  const { signal } = (question = new AbortController());
  const answer = await fetch("admin", { method: "HEAD", redirect: "manual", signal }).catch(() => null);
  if (signal.aborted) return;
  if (answer?.status !== 204) return location.replace(`admin${location.search}`); // a reload could send a form again
  blank.replaceWith(main);
  blank = null;
  focused?.focus({ preventScroll: true });
}

whileAway(withdraw, askAgain);

// While a site is crawled, or about to be, the parts that are marked data-live follow it.

const IDLE_SECONDS = 15; // a crawl may also be started from the shell
const REST = 20; // times as long as an answer took, so that a slow server is left to its crawl
const drawn = new Map(); // each part as the server last sent it

async function fetchPage(isWhole) {
  const address = new URL(`admin${location.search}`, location.href);
  if (!isWhole) address.searchParams.set("live", "1");
  const answer = await fetch(address, { redirect: "manual" });
  if ([401, 404].includes(answer.status)) return null;
  if (!answer.ok) throw new Error(answer.statusText);
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

function swapIn(page) {
  for (const part of main.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    const html = fresh?.outerHTML;
    if (!fresh || html === (drawn.get(part.id) ?? part.outerHTML)) continue;
    const controls = (within) => [...within.querySelectorAll("a, button")];
    const held = part.contains(document.activeElement) && document.activeElement.outerHTML;
    drawn.set(part.id, html);
    part.replaceWith(fresh);
    if (held) controls(fresh).find((each) => each.outerHTML === held)?.focus({ preventScroll: true });
  }
}

async function follow(pace) {
  let rest = 0;
  for (;;) {
    await new Promise((done) => setTimeout(done, Math.max(1000 * (pace || IDLE_SECONDS), rest)));
    if (document.hidden || blank) continue;
    const asked = performance.now();
    try {
      const page = await fetchPage(false);
      if (!page) return; // the sign-in has ended, or the site has gone
      const was = pace;
      pace = Number(page.querySelector("main").dataset.pace);
      rest = Math.min(REST * (performance.now() - asked), 1000 * IDLE_SECONDS);
      // What reads the whole site is only worked out once its crawl has ended.
      swapIn((was && !pace && (await fetchPage(true))) || page);
    } catch {
      rest = 1000 * IDLE_SECONDS;
    }
  }
}

if (main.querySelector("[data-live]")) follow(Number(main.dataset.pace));
