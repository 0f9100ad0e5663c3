import random
import re
from functools import partial

import pytest

from spacy_wordclasses.counting import tokenizing
from spacy_wordclasses.counting.shapes import LANGUAGES, Shapes

SIGNS = [*".,-'’/:()$%°\"«_@\xa0\u0301", "...", "--", "://", "5", "20", "1999"]
LETTERS = ["abcdefghijklmnopqrstuvwxyz", "ABCKMSUX", "éßñøłışÉŁİǅ", "жмгЖМαΩ", "猫אµº"]


@pytest.mark.parametrize("lang", sorted(LANGUAGES))
def test_a_chunk_has_the_tokens_of_its_shape(lang, chunks=2500):
    """Letters that the rules name are tried alone, and joined to others."""
    rng = random.Random(0)
    *rules, _ = tokenizing.rules_text(lang).split("\n")
    affixes = sorted(set(re.findall(r"[A-Za-zА-я]+", " ".join(rules[-4:]))))

    def piece():
        word = "".join(rng.choices(rng.choices(LETTERS, [8, 3, 1, 1, 1])[0], k=rng.randint(1, 5)))
        rule = rng.choice(rules[:-4]).replace(" ", "")
        return rng.choices([word, rule, rng.choice(affixes), rng.choice(SIGNS)], [4, 1, 2, 5])[0]

    shapes = Shapes(lang, lambda text: partial(tokenizing.tokenize, lang, text))
    for _ in range(2):
        lines = ["".join(piece() for _ in range(rng.randint(1, 5))) for _ in range(chunks // 2)]
        text = "\n".join([*lines, ""])
        assert shapes(text)().split("\n") == tokenizing.tokenize(lang, text).split("\n")
