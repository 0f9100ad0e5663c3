"""From a template's text to its tree.

template = and {"|" and}
and      = unary {"&" unary}
unary    = "!" unary | NUMBER "*" unary | primary {"[" steps "]" | "=" VALUE | "?"}
primary  = "(" template ")" | SUMMARY "(" template ["," NUMBER] ")"
         | "colloc" "(" template {"," template} ")" "[" steps "]"
         | [CASING ":"] NAME ["(" NUMBER ")"]
steps    = step {"/" step}
step     = INTEGER [".." INTEGER] | NAME ["(" LABEL {"," LABEL} ")"]
"""

import difflib
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial, reduce

from spacy_wordclasses.features import predicates
from spacy_wordclasses.features.class_predicates import CASINGS, CLASS_PREDICATES, Row, whole
from spacy_wordclasses.features.nodes import And, At, Node, Or, PerSentence, Scaled, Summary, Test
from spacy_wordclasses.features.positions import NAMED_STEPS, Step
from spacy_wordclasses.support.errors import WordClassesError

SUMMARIES = ("mean", "max", "count", "phrase")
MAX_TEMPLATE_CHARS = 500
_NAME, _INTEGER, _NUMBER = r"[^\W\d]\w*", r"[-+]?[0-9]{1,6}", r"[0-9]{1,6}(?:\.[0-9]+)?"


class _Parser:
    def __init__(self, text: str, slots: Collection[str]) -> None:
        self.text, self.slots, self.at = text, slots, 0

    def fail(self, cause: str) -> WordClassesError:
        return WordClassesError(f"In the feature template {self.text!r}: {cause}")

    def unknown(self, what: str, name: str, valid: Iterable[str]) -> WordClassesError:
        valid = list(valid)
        close = "".join(f" Did you mean {c!r}?" for c in difflib.get_close_matches(name, valid, 1))
        return self.fail(f"{name!r} is not a {what}.{close} Valid names: {', '.join(valid)}.")

    def accept(self, pattern: str) -> str:
        found = re.compile(rf"\s*({pattern})").match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[1] if found else ""

    def expect(self, pattern: str, what: str) -> str:
        if not (found := self.accept(pattern)):
            raise self.fail(f"expected {what} at character {self.at + 1}.")
        return found

    def several[Item](self, read: Callable[[], Item], separator: str) -> list[Item]:
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items

    def number(self) -> int | float:
        text = self.expect(_NUMBER, "a number")
        return float(text) if "." in text else int(text)

    def template(self) -> Node:
        return reduce(Or, self.several(lambda: reduce(And, self.several(self.unary, "&")), r"\|"))

    def unary(self) -> Node:
        if self.accept("!"):
            return Test(self.unary(), negated=True)
        if factor := self.accept(_NUMBER):
            self.expect(r"\*", '"*"')
            return Scaled(self.unary(), float(factor))
        node = self.primary()
        while mark := self.accept(r"[\[=?]"):
            if mark == "[":
                steps = self.steps()
                node = At(node, steps)
                node = PerSentence(node) if steps[0].name == "sentence" else node
            else:
                node = Test(node, self.value() if mark == "=" else None)
        return node

    def value(self) -> str:
        text = self.expect(r"""'[^']+'|"[^"]+"|[^\s'"&|()\[\],?]+""", "a value")
        return predicates.plain(text[1:-1] if text[0] in "'\"" else text)

    def steps(self) -> tuple[Step, ...]:
        steps = tuple(self.several(self.step, "/"))
        self.expect(r"\]", '"]"')
        return steps

    def step(self) -> Step:
        if first := self.accept(_INTEGER):
            if not self.accept(r"\.\."):
                return Step("offset", (int(first),))
            last = self.expect(_INTEGER, "the window's last offset")
            if int(last) < int(first):
                raise self.fail(f"the window {first}..{last} is empty.")
            return Step("window", (int(first), int(last)))
        name = self.expect(_NAME, "an offset, a window such as -2..2, or a name")
        if name in self.slots:
            return Step("slot", (name,))
        if name not in NAMED_STEPS:
            raise self.unknown("position", name, [*self.slots, *NAMED_STEPS])
        if name in ("head", "child") and self.accept(r"\("):
            labels = self.several(lambda: self.expect(r"[\w:]+", "an edge label"), ",")
            self.expect(r"\)", '")"')
            return Step(name, tuple(labels))
        return Step(name)

    def primary(self) -> Node:
        if self.accept(r"\("):
            node = self.template()
            self.expect(r"\)", '")"')
            return node
        name, casing = self.expect(_NAME, "a predicate"), "exact"
        if name == "colloc":
            return self.collocation()
        if name in SUMMARIES:
            return self.summary(name)
        if self.accept(":"):
            if name not in CASINGS:
                raise self.unknown("letter case", name, CASINGS)
            name, casing = self.expect(_NAME, "a class predicate"), name
        numbers = []
        if self.accept(r"\("):
            numbers.append(self.number())
            self.expect(r"\)", '")"')
        try:
            return self.predicate(name, casing)(*numbers)
        except TypeError as error:
            cause = f"cannot take {numbers[0]}" if numbers else f"needs a length, as in {name}(3)"
            raise self.fail(f"{name} {cause}.") from error

    def predicate(self, name: str, casing: str) -> Callable[..., Node]:
        if casing == "exact":
            if name in predicates.WORD_FUNCTIONS:
                return lambda: predicates.Spelling(name)
            if name in predicates.AFFIXES:
                return lambda size: predicates.Spelling(name, whole(size))
            if name in predicates.ANNOTATIONS:
                return lambda: predicates.Annotation(predicates.ANNOTATIONS[name])
            if name == "is_joined":
                return predicates.Joined
            if predicates.is_registered(name):
                return lambda: predicates.Registered(name)
        for ending, build in CLASS_PREDICATES.items():
            if name.endswith(f"_{ending}"):
                return partial(build, Row(name.removesuffix(f"_{ending}"), casing))
        valid = [f"{'brown' if end == 'path' else 'lda'}_{end}" for end in CLASS_PREDICATES]
        if casing == "exact":
            valid += [*predicates.WORD_FUNCTIONS, *predicates.AFFIXES, *predicates.ANNOTATIONS]
            valid += [*predicates.registered_names(), *SUMMARIES, "colloc", "is_joined"]
        raise self.unknown("predicate" if casing == "exact" else "class predicate", name, valid)

    def summary(self, function: str) -> Node:
        self.expect(r"\(", '"("')
        node = self.template()
        bound = self.number() if function != "count" and self.accept(",") else None
        self.expect(r"\)", '")"')
        inner = node.inner if isinstance(node, PerSentence) else node
        if not isinstance(inner, At):
            raise self.fail(f"{function} needs positions, as in {function}(lower[-2..2]).")
        summary = Summary(inner, function, bound)
        return summary if inner is node else PerSentence(summary)

    def collocation(self) -> Node:
        """One predicate for each token of a chain: a run within a window, or a path of steps."""
        self.expect(r"\(", '"("')
        parts = self.several(self.template, ",")
        self.expect(r"\)\s*\[", '")" and positions')
        steps = self.steps()
        if len(steps) == 1 and steps[0].name == "window":
            first, last = map(int, steps[0].arguments)
            later = [Step("offset", (1,))] * (len(parts) - 1)
            steps = (Step("window", (first, last - len(later))), *later)
            if last - first < len(later):
                raise self.fail(f"the window {first}..{last} is shorter than the collocation.")
        if len(steps) != len(parts):
            raise self.fail("colloc needs a window, or one step for each of its predicates.")
        node = At(parts[-1], steps[-1:])
        for part, step in zip(parts[-2::-1], steps[-2::-1], strict=True):
            node = At(And(part, node), (step,))
        return node


def parse(text: str, slots: Collection[str] = ()) -> Node:
    """The tree of a template that may use the span names `slots`."""
    parser = _Parser(text, slots)
    if len(text) > MAX_TEMPLATE_CHARS or sum(map(text.count, "(![")) > 60:
        raise parser.fail(f"it has over {MAX_TEMPLATE_CHARS} characters or 60 brackets.")
    node = parser.template()
    if text[parser.at :].strip():
        raise parser.fail(f'expected "&", "|" or the end at character {parser.at + 1}.')
    return node
