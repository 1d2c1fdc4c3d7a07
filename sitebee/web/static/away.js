// A sign-in may end while its page waits in another tab or in the back/forward cache, which some browsers use in spite
// of no-store. So what is private is withdrawn when the visitor leaves, and the server is asked again when they return.

function whileAway(withdraw, askAgain) {
  function returned() {
    withdraw(); // a tab that was opened in the background was never left
    askAgain();
  }
  document.addEventListener("visibilitychange", () => (document.hidden ? withdraw() : returned()));
  addEventListener("pagehide", withdraw);
  addEventListener("pageshow", (event) => event.persisted && returned());
}

// Puts a blank of the same height in an element's place, so that nothing scrolls.
function blankOut(element) {
  const blank = document.createElementNS(element.namespaceURI, "div");
  blank.style.height = `${element.offsetHeight}px`;
  element.replaceWith(blank);
  return blank;
}
