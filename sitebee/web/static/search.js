// The search page's own part: its address and its history.

const form = document.querySelector("form[role=search]"), holder = document.getElementById("holder");
let isDraft = false; // whether typing made the present history entry, and the visitor has done nothing else since
let address = location.search;
const staffLink = document.querySelector("footer [data-signed-out]"), signedIn = staffLink?.textContent; // a sign-in may end at any time

const live = liveSearch({
  area: document,
  form,
  holder,
  status: document.getElementById("status"),
  home: new URL(".", location).href,
  language: document.documentElement.lang,
  drawn,
  signedOut: () => location.reload(), // the page around the panel is staff's too
  fallback: (query, wholePage) => wholePage, // loading it lets a proxy ask for a sign-in
});

// A run of keystrokes makes one history entry, which the finished search then takes over.
function drawn(parameters, reason) {
  const isSame = reason === "return" || `?${parameters}` === location.search;
  const takesOver = isDraft && (reason === "typing" || reason === "query");
  if (!isSame) history[takesOver ? "replaceState" : "pushState"](null, "", `?${parameters}`);
  isDraft = reason === "typing" && (isDraft || !isSame);
  address = location.search;
  if (staffLink) staffLink.textContent = "private" in holder.firstElementChild.dataset ? signedIn : staffLink.dataset.signedOut;
  document.title = holder.firstElementChild.dataset.title;
  if (reason !== "return" && reason !== "filter") scrollTo(0, 0);
}

// The results from which a hit was opened are worth coming back to, at that hit.
for (const type of ["click", "auxclick"]) {
  holder.addEventListener(type, (event) => {
    const link = event.target.closest("a:not(.query)");
    if (link) isDraft = false;
    if (link?.closest(".hits")) history.replaceState({ opened: link.href }, "");
  });
}
[...holder.querySelectorAll(".hits a")].find((link) => link.href === history.state?.opened)?.focus({ preventScroll: true });

addEventListener("popstate", () => location.search === address || live.resume(new URLSearchParams((address = location.search))));

// The visitor may have been quicker than this script.
if (form.elements.q.value !== form.elements.q.defaultValue) live.searchBox("typing");
