"""Writes the sample from words.txt and frames.txt. The seed is fixed."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

HERE = Path(__file__).parent
TEXT_SENTENCES = 16_000
SIZES = {"ner": 500, "morphology": 300, "relations": 700, "prediction": 3000}
NAMES = {
    "PERSON": 90,
    "CITY": 60,
    "COUNTRY": 30,
    "COMPANY": 50,
    "TEAM": 30,
    "RIVER": 25,
    "PRODUCT": 25,
}
ADJECTIVES = {"worker": "worker", "animal": "animal", "food": "food", "writing": "writing"}
ADJECTIVES |= dict.fromkeys(["hazard", "harm"], "event")
ADJECTIVES |= dict.fromkeys(["container", "tool", "machine", "part"], "thing")


@dataclass(eq=False)
class Word:
    form: str
    lemma: str
    pos: str
    tag: str
    features: str = "_"
    dep: str = "root"
    head: Word | None = None

    def under(self, head: Word, dep: str) -> Word:
        self.head, self.dep = head, dep
        return self


@dataclass(eq=False)
class Phrase:
    """A noun phrase. `core` is the name, or the noun."""

    words: list[Word]
    core: list[Word]
    kind: str


@dataclass
class Sentence:
    words: list[Word]
    phrases: list[Phrase]
    relations: list[tuple[Phrase, Phrase, str]] = field(default_factory=list)

    def spaces(self) -> list[bool]:
        return [word.pos != "PUNCT" for word in self.words[1:]] + [False]

    def text(self, end: int | None = None) -> str:
        return "".join(
            w.form + " " * s for w, s in zip(self.words[:end], self.spaces(), strict=False)
        )


def lines(name: str) -> list[str]:
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def plain(form: str, pos: str, tag: str, features: str = "_") -> Word:
    return Word(form, form, pos, tag, features)


def plural(noun: str) -> str:
    if "/" in noun:
        return noun.split("/")[1]
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


class Writer:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.words = {
            kind: words.split() for kind, words in (e.split(":") for e in lines("words.txt"))
        }
        self.frames = [[part.split() for part in line.split("|")] for line in lines("frames.txt")]
        starts = (
            "Al Bren Cor Dal El Fen Gar Hal Is Jor Kel Lor Mar Nor Or Pel Ros Sel Tor Val".split()
        )
        ends = "a and bury dan ena ick ia in mont o ona ric ton us vale wick ara ley den is".split()
        names = self.random.sample([start + end for start, end in product(starts, ends)], 400)
        for kind, size in (NAMES | {"first": 50}).items():
            self.words[kind], names = names[:size], names[size:]
        self.words["year"] = [str(year) for year in range(1960, 2020)]
        self.share = 1.0  # of each word list that may be used

    def pick(self, kind: str) -> str:
        return self.random.choice(self.words[kind][: round(self.share * len(self.words[kind]))])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, kind: str) -> Phrase:
        if kind == "year":
            core = [plain(self.pick(kind), "NUM", "CD", "NumType=Card")]
            return Phrase(core, core, kind)
        forms = [self.pick("first")] * (kind == "PERSON" and self.chance(0.4)) + [self.pick(kind)]
        words = core = [plain(form, "PROPN", "NNP", "Number=Sing") for form in forms]
        if kind == "PERSON" and self.chance(0.15):
            words = [plain(self.pick("title"), "PROPN", "NNP", "Number=Sing"), *core]
        for word in words[:-1]:
            word.under(core[-1], "compound")
        return Phrase(words, core, kind)

    def phrase(self, kinds: str) -> Phrase:
        kind = self.random.choice(kinds.split(","))
        if kind in (*NAMES, "year", "day", "month"):
            return self.name(kind)
        entry, many = self.pick(kind), kind != "subject" and self.chance(0.35)
        noun = plain(entry.split("/")[0], "NOUN", "NN", "Number=Sing")
        if many:
            noun = Word(plural(entry), noun.lemma, "NOUN", "NNS", "Number=Plur")
        words = [noun]
        if kind != "subject" and self.chance(0.35):
            adjectives = ADJECTIVES.get(kind, "any") if self.chance(0.75) else "any"
            words.insert(0, plain(self.pick(f"{adjectives}_adj"), "ADJ", "JJ").under(noun, "amod"))
        if kind != "subject" and not (many and self.chance(0.3)):
            lemma = self.random.choice(["the", "the", "some" if many else "a"])
            form = "an" if lemma == "a" and words[0].form[0] in "aeiou" else lemma
            words.insert(0, Word(form, lemma, "DET", "DT").under(noun, "det"))
        return Phrase(words, [noun], kind)

    def verb(self, forms: list[str], many: bool) -> list[Word]:
        """The verb, after any auxiliary and adverb."""
        base, third, past, participle = forms
        present = "Mood=Ind|Tense=Pres|VerbForm=Fin"
        have = Word("have" if many else "has", "have", "AUX", "VBP" if many else "VBZ", present)
        auxiliary, form, tag, features = self.random.choice(
            [
                *[(None, past, "VBD", "Mood=Ind|Tense=Past|VerbForm=Fin")] * 3,
                (None, *((base, "VBP") if many else (third, "VBZ")), present),
                (
                    plain(self.random.choice(["will", "may", "could"]), "AUX", "MD"),
                    base,
                    "VB",
                    "VerbForm=Inf",
                ),
                (have, participle, "VBN", "Tense=Past|VerbForm=Part"),
            ]
        )
        verb = Word(form, base, "VERB", tag, features)
        adverb = [plain(self.pick("adverb"), "ADV", "RB").under(verb, "advmod")] * self.chance(0.2)
        return [*([auxiliary.under(verb, "aux")] if auxiliary else []), *adverb, verb]

    def sentence(self) -> Sentence:
        subject, forms, thing, last, relation = self.random.choice(self.frames)
        roles = {"s": self.phrase(subject[0])}
        *before, verb = self.verb(forms, roles["s"].core[-1].tag == "NNS")
        words = [*roles["s"].words, *before, verb]
        if thing != ["-"]:
            words += roles.setdefault("o", self.phrase(thing[0])).words
        if last != ["-"] and (thing == ["-"] or "p" in relation or self.chance(0.7)):
            noun = roles.setdefault("p", self.phrase(last[1])).core[-1]
            words += [plain(last[0], "ADP", "IN").under(noun, "case"), *roles["p"].words]
        for role, phrase in roles.items():
            phrase.core[-1].under(verb, {"s": "nsubj", "o": "obj", "p": "obl"}[role])
        if self.chance(0.1):
            day = self.name("day").core[0].under(verb, "obl")
            comma = plain(",", "PUNCT", ",").under(verb, "punct")
            words = [plain("on", "ADP", "IN").under(day, "case"), day, comma, *words]
        words[0].form = words[0].form[0].upper() + words[0].form[1:]
        phrases = [
            phrase for phrase in roles.values() if phrase.kind not in ("year", "day", "month")
        ]
        relations = (
            [(roles[relation[1]], roles[relation[2]], relation[0])] if relation != ["-"] else []
        )
        return Sentence([*words, plain(".", "PUNCT", ".").under(verb, "punct")], phrases, relations)


def as_conllu(sentence: Sentence) -> Iterator[str]:
    for number, (w, space) in enumerate(zip(sentence.words, sentence.spaces(), strict=True), 1):
        head = sentence.words.index(w.head) + 1 if w.head else 0
        misc = "_" if space or w is sentence.words[-1] else "SpaceAfter=No"
        yield "\t".join(
            map(str, (number, w.form, w.lemma, w.pos, w.tag, w.features, head, w.dep, "_", misc))
        )
    yield ""


def as_columns(sentence: Sentence) -> Iterator[str]:
    names = [phrase for phrase in sentence.phrases if phrase.kind in NAMES]
    tags = {word: f"{'I' if i else 'B'}-{p.kind}" for p in names for i, word in enumerate(p.core)}
    yield from (f"{word.form}\t{tags.get(word, 'O')}" for word in sentence.words)
    yield ""


def as_record(sentence: Sentence) -> Iterator[str]:
    entities = []
    for phrase in sentence.phrases:
        first, last = (len(sentence.text(sentence.words.index(phrase.core[i]))) for i in (0, -1))
        label = phrase.kind if phrase.kind in NAMES else "NOMINAL"
        entities.append({"start": first, "end": last + len(phrase.core[-1].form), "label": label})
    place = sentence.phrases.index
    relations = [{"head": place(h), "tail": place(t), "label": r} for h, t, r in sentence.relations]
    yield json.dumps({"text": sentence.text(), "entities": entities, "relations": relations})


def write(name: str, rows: Iterator[str]) -> None:
    path = HERE.parent.parent / "assets" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{row}\n" for row in rows), newline="\n")


def main() -> None:
    writer = Writer()
    write("text/sample.txt", (writer.sentence().text() for _ in range(TEXT_SENTENCES)))
    formats = {"ner": ("txt", as_columns), "relations": ("jsonl", as_record)}
    for task, size in SIZES.items():
        suffix, form = formats.get(task, ("conllu", as_conllu))
        for part, count, share in (("train", size, 0.5), ("dev", 150, 1), ("test", 400, 1)):
            writer.share = share
            write(
                f"{task}/{part}.{suffix}",
                (row for _ in range(count) for row in form(writer.sentence())),
            )


if __name__ == "__main__":
    main()
