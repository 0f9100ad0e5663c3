"use strict";
// Corpus words only ever become text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const { words, counts, depth, paths, tops } = data;
const main = document.querySelector("main");
const search = document.getElementById("search");

function unpack(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
const classes = new Uint16Array(unpack(data.classes).buffer);
const roots = unpack(data.roots);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const note = (text) => make("p", { className: "soft" }, text);
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const wordLink = (word) => make("a", { href: `#word=${encodeURIComponent(word)}` }, word);
const classLink = (number, size = 3) =>
  make("a", { href: `#class=${number}` }, `${number}: ${tops[number].slice(0, size).join(" / ")}`);
const chips = (items) =>
  make("ul", { className: "words" }, ...items.map((item) => make("li", {}, item)));
const row = (label, ...rest) => make("li", {}, make("span", { className: "number" }, label), ...rest);

function findRow(word) {
  const composed = word.normalize("NFC");
  const spellings = [composed, composed.replaceAll("’", "'"), composed.replaceAll("'", "’")];
  return spellings.map((spelling) => words.indexOf(spelling)).find((found) => found >= 0);
}

function startingWith(text) {
  const start = text.toLowerCase(), found = [];
  for (let i = 0; i < words.length && found.length < 12; i++) {
    if (words[i].toLowerCase().startsWith(start)) found.push(words[i]);
  }
  return found;
}

function sharedBits(first, second) {
  let bits = 0;
  while (bits < first.length && first[bits] === second[bits]) bits++;
  return bits;
}

function nearest(own) {
  const weights = new Float32Array(tops.length);
  for (let i = own * depth; i < (own + 1) * depth; i++) weights[classes[i]] = roots[i];
  paths?.forEach((path, number) => (weights[number] = sharedBits(path, paths[classes[own]])));
  const best = [];
  for (let other = 0; other < words.length; other++) {
    let score = 0;
    for (let i = other * depth; i < (other + 1) * depth; i++) score += weights[classes[i]] * roots[i];
    if (other !== own && (best.length < 20 || score > best[19][0])) {
      best.push([score, other]);
      best.sort((a, b) => b[0] - a[0]).length = Math.min(best.length, 20);
    }
  }
  return best.map(([, other]) => words[other]);
}

function wordView(word) {
  const own = findRow(word), heading = make("h2", {}, word);
  if (own === undefined) {
    return [heading, note("This word is not in the vocabulary."), chips(startingWith(word).map(wordLink))];
  }
  const shares = [];
  for (let i = own * depth; i < (own + 1) * depth; i++) {
    const value = (roots[i] / 255) ** 2;
    if (value >= 0.005 || !shares.length) {
      shares.push(row(percent(value, 0), make("meter", { value }), classLink(classes[i], 5)));
    }
  }
  const path = paths ? `, path ${paths[classes[own]]}` : "";
  return [
    heading, note(`Seen ${counts[own].toLocaleString("en")} times${path}`),
    make("h3", {}, "Classes"), make("ul", { className: "rows" }, ...shares),
    make("h3", {}, "Nearest words"), chips(nearest(own).map(wordLink)),
  ];
}

function classView(number) {
  const parts = [
    make("h2", {}, `Class ${number}: ${tops[number].slice(0, 3).join(" / ")}`),
    note(`${percent(data.shares[number], 2)} of the data${paths ? `, path ${paths[number]}` : ""}`),
    make("h3", {}, "Top words"), chips(tops[number].map(wordLink)),
  ];
  for (const [kind, names] of Object.entries(data.contexts[number])) {
    const areWords = ["left", "right", "topical"].includes(kind);
    const items = names.map((name) => (areWords ? wordLink(name) : make("span", {}, name)));
    parts.push(make("h3", {}, `Contexts: ${kind}`), items.length ? chips(items) : note("None known."));
  }
  if (paths) parts.push(make("p", {}, make("a", { href: `#tree=${paths[number]}` }, "Show in the tree")));
  return parts;
}

// The classes `members` share their first `bits` bits. A branch is filled when it is opened.
function branches(members, bits, wanted) {
  return ["0", "1"].flatMap((bit) => {
    const below = members.filter((number) => paths[number][bits] === bit);
    if (below.length < 2) {
      return below.map((number) => {
        const link = Object.assign(classLink(number, 6), { className: "leaf" });
        if (paths[number] === wanted) link.id = "wanted";
        return link;
      });
    }
    const prefix = paths[below[0]].slice(0, bits + 1), inside = make("div", {});
    const largest = [...below].sort((a, b) => data.shares[b] - data.shares[a]).slice(0, 5);
    const label = `${largest.map((number) => tops[number][0]).join(" / ")} (${below.length} classes)`;
    const fill = () => inside.hasChildNodes() || inside.append(...branches(below, bits + 1, wanted));
    const open = wanted.startsWith(prefix);
    if (open) fill();
    return make("details", { open, ontoggle: fill }, make("summary", { title: prefix }, label), inside);
  });
}

function overview(wanted) {
  const numbers = [...tops.keys()];
  if (paths) return [make("h2", {}, "The tree"), ...branches(numbers, 0, wanted)];
  const rows = numbers.map((number) => row(percent(data.shares[number], 1), classLink(number, 8)));
  return [make("h2", {}, "All classes"), make("ul", { className: "rows" }, ...rows)];
}

function show() {
  const asked = new URLSearchParams(location.hash.slice(1)), number = parseInt(asked.get("class"));
  if (asked.has("word")) main.replaceChildren(...wordView(asked.get("word")));
  else if (tops[number]) main.replaceChildren(...classView(number));
  else main.replaceChildren(...overview(asked.get("tree") ?? ""));
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  if (document.activeElement !== search) (document.getElementById("wanted") ?? main).focus();
});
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
show();
