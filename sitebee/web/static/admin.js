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
