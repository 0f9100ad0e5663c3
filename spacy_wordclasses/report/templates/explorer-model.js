// The model: finding words, and comparing them. Nothing here touches the page but to read its data.
const data = JSON.parse(document.getElementById("data").textContent);
const { words, counts, paths, names, tops, shares } = data;
const SUGGESTIONS = 12;
const NEAREST = 20;

function unpack(text, ArrayType) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new ArrayType(bytes.buffer);
}

// The word in row r has the entries offsets[r] to offsets[r + 1] of the other three.
const offsets = unpack(data.offsets, Uint32Array);
const classes = unpack(data.classes, Uint16Array);
const roots = unpack(data.roots, Uint16Array);
const percents = unpack(data.percents, Uint8Array);
const lowers = words.map((word) => word.toLowerCase());

function findRow(word) {
  const composed = word.normalize("NFC");
  const spellings = [composed, composed.replaceAll("’", "'"), composed.replaceAll("'", "’")];
  return spellings.map((spelling) => words.indexOf(spelling)).find((found) => found >= 0);
}

const isKnown = (word) => findRow(word) !== undefined;

// A word's classes, best first.
function classesOf(row) {
  const found = [];
  for (let i = offsets[row]; i < offsets[row + 1]; i++) {
    found.push({ number: classes[i], root: roots[i], percent: percents[i] });
  }
  return found.sort((a, b) => b.root - a.root);
}

const membersOf = (number) =>
  words.filter((_, row) => classes.subarray(offsets[row], offsets[row + 1]).includes(number));

const classesUnder = (bits) => [...paths.keys()].filter((number) => paths[number].startsWith(bits));

function sharedStart(first, second) {
  let bits = 0;
  while (bits < first.length && first[bits] === second[bits]) bits++;
  return bits;
}

// As `similar` ranks them: by shared classes or bits, and a rare word lower.
function nearest(row) {
  const own = classesOf(row);
  const weights = new Float64Array(names.length);
  for (const { number, root } of own) weights[number] = root;
  paths?.forEach((path, number) => (weights[number] = sharedStart(path, paths[own[0].number])));
  const scores = counts.map((count, other) => {
    let overlap = 0;
    for (let i = offsets[other]; i < offsets[other + 1]; i++) overlap += weights[classes[i]] * roots[i];
    return lowers[other] === lowers[row] ? -1 : overlap / (1 + data.doubt / Math.max(count, 1));
  });
  const least = Math.max(Float64Array.from(scores).sort().at(-NEAREST) ?? 0, 0);
  const best = [...scores.keys()].filter((other) => scores[other] >= least);
  best.sort((a, b) => scores[b] - scores[a] || counts[b] - counts[a]);
  return best.slice(0, NEAREST).map((other) => words[other]);
}

// The commonest words whose lower-case form passes a test.
function firstWords(isWanted) {
  const found = [];
  for (let row = 0; row < words.length && found.length < SUGGESTIONS; row++) {
    if (isWanted(lowers[row])) found.push(words[row]);
  }
  return found;
}

// Whether at most `edits` letters need to be added, dropped, changed or swapped.
function isWithin(first, second, edits) {
  if (edits < Math.abs(first.length - second.length)) return false;
  const same = sharedStart(first, second);
  const [a, b] = [first.slice(same), second.slice(same)];
  if (!a || !b || !edits) return Math.max(a.length, b.length) <= edits;
  const skips = a[0] === b[1] && a[1] === b[0] ? [[2, 2]] : [];
  return [...skips, [1, 1], [1, 0], [0, 1]].some(([i, j]) => isWithin(a.slice(i), b.slice(j), edits - 1));
}

function nearSpellings(word) {
  const lower = word.toLowerCase();
  const within = (edits) => firstWords((other) => isWithin(lower, other, edits));
  return [...new Set([...within(1), ...(word.length > 4 ? within(2) : [])])].slice(0, SUGGESTIONS);
}

function otherCases(word) {
  const lower = word.toLowerCase();
  return firstWords((other) => other === lower).filter((other) => other !== word);
}

function startingWith(text) {
  const lower = text.toLowerCase();
  return firstWords((other) => other.startsWith(lower));
}

function knownParts(text) {
  const parts = text.match(/[\p{L}\p{M}\p{N}]+|\S/gu) ?? [];
  return parts.flatMap((part) => (isKnown(part) || data.skipped.includes(part) ? part : otherCases(part).slice(0, 1)));
}
