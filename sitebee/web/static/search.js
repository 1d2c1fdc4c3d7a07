// The search page's own part: its address and its history.

const form = document.querySelector("form[role=search]"), holder = document.getElementById("holder");
let isDraft = false; // whether typing made the present history entry, and the visitor has done nothing else since
let address = location.search;

const live = liveSearch({
  area: document,
  form,
  holder,
  status: document.getElementById("status"),
  home: new URL(".", location).href,
  language: document.documentElement.lang,
  drawn,
  signedOut: () => location.reload(), // the page around the panel is staff's too
  fallback: (q) => `./?${new URLSearchParams({ q })}`, // loading the whole page lets a proxy ask for a sign-in
});

// A run of keystrokes makes one history entry, which the finished search then takes over.
function drawn(parameters, reason) {
  const isSame = reason === "return" || `?${parameters}` === location.search;
  if (!isSame) history[isDraft && reason !== "view" ? "replaceState" : "pushState"](null, "", `?${parameters}`);
  isDraft = reason === "typing" && (isDraft || !isSame);
  address = location.search;
  document.title = holder.firstElementChild.dataset.title;
  if (reason !== "return") scrollTo(0, 0);
}

// The results from which a hit was opened are worth coming back to.
for (const type of ["click", "auxclick"]) {
  holder.addEventListener(type, (event) => event.target.closest("a:not(.query)") && (isDraft = false));
}

addEventListener("popstate", () => location.search === address || live.resume(new URLSearchParams((address = location.search))));

// The visitor may have been quicker than this script.
if (form.elements.q.value !== form.elements.q.defaultValue) live.searchBox("typing");
