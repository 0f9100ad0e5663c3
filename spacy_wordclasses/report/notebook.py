"""A Doc's classes through displaCy."""

from html import escape
from typing import Any

from spacy import displacy
from spacy.tokens import Doc, Span

from spacy_wordclasses.annotation.annotator import find_rankings


def render(doc: Doc | Span, prefix: str = "lda", **options: Any) -> str:
    """Show each token with the name of its class in context. `options` go to `displacy.render`."""
    doc_of_tokens = doc if isinstance(doc, Doc) else doc.doc
    rankings, shift = find_rankings(doc_of_tokens, prefix), doc[0].idx if len(doc) else 0
    names, ents, colors = rankings.names, [], {}
    for token in doc:
        if not token.is_space:
            number = rankings.best(token)
            label = escape(f"{number} {names[number]}")  # displaCy escapes the text, but not labels
            colors[label] = f"hsl({number * 137.5 % 360:.0f}, 70%, 85%)"
            ents.append(
                {"start": token.idx - shift, "end": token.idx - shift + len(token), "label": label}
            )
    options["options"] = {"colors": colors} | options.get("options", {})
    return displacy.render({"text": doc.text, "ents": ents}, style="ent", manual=True, **options)
