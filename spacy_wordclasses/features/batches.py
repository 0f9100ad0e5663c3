"""Cutting work into batches whose features stay in the processor's cache."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from spacy_wordclasses.features.scope import Scope

BATCH_TOKENS = 4096


def token_batches[Item](
    docs: Iterable[Item],
    *,
    size: int = BATCH_TOKENS,
    most_docs: float = np.inf,
    length: Callable[[Any], int] = len,
) -> Iterator[list[Item]]:
    batch, tokens = [], 0
    for doc in docs:
        batch.append(doc)
        tokens += length(doc)
        if tokens >= size or len(batch) >= most_docs:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def token_scopes(scope: Scope) -> Iterator[Scope]:
    """The scope's examples in parts, so that a huge Doc's features are never all held at once."""
    if len(scope.focus) <= 2 * BATCH_TOKENS:
        return iter([scope])
    starts = range(0, len(scope.focus), BATCH_TOKENS)
    return (scope.part(slice(start, start + BATCH_TOKENS)) for start in starts)
