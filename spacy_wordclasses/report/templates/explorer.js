// From the address to a view, and from the search box to an address.
const main = document.querySelector("main");
const search = document.getElementById("search");
const pageTitle = document.title;

function view(asked) {
  const id = parseInt(asked.get("class"));
  if (asked.has("word")) return wordView(asked.get("word"));
  return id in names ? classView(id) : overview(asked.get("tree"));
}

// A history entry has a state once it has been left, so Back finds it as it was.
function show() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const bits = history.state ? "" : (asked.get("tree") ?? "");
  for (let length = 1; length <= bits.length; length++) opened.add(bits.slice(0, length));
  main.replaceChildren(...view(asked));
  document.title = `${main.firstChild.textContent} – ${pageTitle}`;
  const place = document.getElementById("wanted");
  if (document.activeElement !== search) (place ?? main).focus({ preventScroll: true });
  if (place && !history.state) place.scrollIntoView({ block: "center" });
  else scrollTo(0, history.state?.top ?? 0);
}

const rememberPlace = () => history.replaceState({ top: scrollY }, "");

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("click", rememberPlace);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
  }
});
search.form.addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = search.value.trim() ? wordLink(search.value.trim()).hash : "";
});
search.addEventListener("input", () => {
  const options = startingWith(search.value).map((value) => make("option", { value }));
  search.list.replaceChildren(...(search.value ? options : []));
});
history.replaceState(null, "");
show();
if (!location.hash) search.focus();
