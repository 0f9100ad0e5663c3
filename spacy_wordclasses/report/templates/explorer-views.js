// The views. Each is a list of elements, led by its heading. Corpus words only become text nodes.
const FIRST_CLASSES = 6;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) element.append(child);
  return element;
}

const note = (...content) => make("p", { className: "soft" }, ...content);
const number = (count) => count.toLocaleString("en");
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const wordLink = (word) => make("a", { href: `#word=${encodeURIComponent(word)}` }, word);
const classLink = (id) => make("a", { href: `#class=${id}` }, `${id}: `, make("bdi", {}, names[id]));
const treeLink = (bits, text) => make("a", { href: `#tree=${bits}` }, text);
const row = (label, ...rest) => make("li", {}, make("span", { className: "number" }, label), ...rest);
const rows = (items) => make("ul", { className: "rows" }, ...items);

function chips(items) {
  const list = make("ul", { className: "words" });
  for (const item of items) list.append(make("li", {}, item));
  return list;
}

const wordList = (title, found) => (found.length ? [make("h3", {}, title), chips(found.map(wordLink))] : []);

// What is folded away is made when it is first opened.
function folded(summary, content, open = false) {
  const inside = make("div", {});
  const fill = () => inside.hasChildNodes() || inside.append(...content());
  if (open) fill();
  return make("details", { open, ontoggle: fill }, summary, inside);
}

function unknownView(word) {
  const isSkipped = data.skipped.includes(word);
  const offers = {
    "In other letter case": otherCases(word),
    "Its known parts": knownParts(word),
    "Near spellings": isSkipped ? [] : nearSpellings(word),
    "Words that begin so": startingWith(word),
  };
  const offered = new Set();
  const isNew = (other) => !offered.has(other) && offered.add(other);
  return [
    make("h2", {}, word),
    note(
      isSkipped
        ? `Topical classes skip the ${data.skipped.length} commonest words, and this is one of them.`
        : "This word is not in the vocabulary.",
    ),
    ...Object.entries(offers).flatMap(([title, found]) => wordList(title, found.filter(isNew))),
  ];
}

const classRow = (entry) =>
  row(`${entry.percent}%`, make("meter", { value: entry.percent / 100 }), classLink(entry.number));

function wordView(word) {
  const own = findRow(word);
  if (own === undefined) return unknownView(word);
  const all = classesOf(own);
  const [first, others] = [all.slice(0, FIRST_CLASSES), all.slice(FIRST_CLASSES)];
  const rest = first.reduce((left, entry) => left - entry.percent, 100);
  const summary = make("summary", {}, `The other classes have ${rest}%`);
  const lacking = note("Any class that is not listed has a little of the prior.");
  const path = paths?.[first[0].number];
  return [
    make("h2", {}, word),
    note(`Seen ${number(counts[own])} times`, ...(paths ? [", path ", treeLink(path, path)] : [])),
    make("h3", {}, "Classes"),
    rows(first.map(classRow)),
    rest > 0 ? folded(summary, () => [rows(others.map(classRow)), lacking]) : "",
    ...wordList(`Nearest words: the first ${NEAREST}`, nearest(own)),
    ...wordList("In other letter case", otherCases(word)),
  ];
}

function branchName(bits) {
  const below = classesUnder(bits).sort((a, b) => shares[b] - shares[a]);
  const heads = below.slice(0, 5).map((id) => tops[id][0]);
  return `${heads.join(" ")} (${below.length} classes)`;
}

function family(path) {
  const parent = path.slice(0, -1);
  const sibling = parent + (path.endsWith("0") ? "1" : "0");
  const below = classesUnder(sibling);
  const lines = [row("Place", treeLink(path, path)), row("Parent", treeLink(parent, branchName(parent)))];
  if (below.length === 1) lines.push(row("Sibling", classLink(below[0])));
  if (below.length > 1) lines.push(row("Sibling", treeLink(sibling, branchName(sibling))));
  return [make("h3", {}, "In the tree"), rows(lines)];
}

function classView(id) {
  const members = membersOf(id);
  const isCut = members.length > tops[id].length;
  const size = `${number(members.length)} word${members.length === 1 ? "" : "s"}`;
  const parts = [
    make("h2", {}, `Class ${id}: ${names[id]}`),
    note(`${percent(shares[id], 2)} of the text`),
    ...wordList(isCut ? `The ${tops[id].length} most typical of its ${size}` : `Its ${size}`, tops[id]),
  ];
  if (isCut) {
    parts.push(folded(make("summary", {}, "All of them, commonest first"), () => [chips(members.map(wordLink))]));
  }
  if (paths) parts.push(...family(paths[id]));
  for (const [kind, found] of Object.entries(data.contexts[id])) {
    const items = found.map((name) => (isKnown(name) ? wordLink(name) : make("span", {}, name)));
    parts.push(make("h3", {}, `Commonest contexts: ${kind}`), items.length ? chips(items) : note("None known."));
  }
  return parts;
}

// The branches that are open, by their bits. They stay so while other views are shown.
const opened = new Set();

function treeRow(tag, bits, wanted, content) {
  const element = make(tag, { className: "node" }, make("code", {}, bits), " ", content);
  if (bits === wanted) Object.assign(element, { id: "wanted", tabIndex: 0, ariaCurrent: "location" });
  return element;
}

function branches(parent, wanted) {
  return [`${parent}0`, `${parent}1`].flatMap((bits) => {
    const below = classesUnder(bits);
    if (below.length < 2) return below.map((id) => treeRow("div", paths[id], wanted, classLink(id)));
    const summary = treeRow("summary", bits, wanted, branchName(bits));
    const branch = folded(summary, () => branches(bits, wanted), opened.has(bits));
    branch.addEventListener("toggle", () => (branch.open ? opened.add(bits) : opened.delete(bits)));
    return branch;
  });
}

function overview(wanted) {
  if (paths) return [make("h2", {}, "The tree"), ...branches("", wanted)];
  return [make("h2", {}, "All classes"), rows(shares.map((share, id) => row(percent(share, 1), classLink(id))))];
}
