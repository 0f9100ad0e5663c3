"""A CRF over typed segments, in time linear in the number of types.

A labelling's weight is a product over tokens. A token outside every segment gives its OUTSIDE
potential. A token in a segment gives the potential of the segment's type, times START if it is
the first (and ADJACENT too if another segment has just ended) or else CONTINUE, times END if it
is the last. `potentials` is tokens x (types + 5), with those five in the last columns.
"""

import numpy as np

from spacy_wordclasses.support.jit import kernel

START, END, ADJACENT, OUTSIDE, CONTINUE = range(-5, 0)
EXTRA_COLUMNS = 5


def to_potentials(scores: np.ndarray) -> np.ndarray:
    clipped = scores.clip(-20, 20)
    return np.exp(clipped, out=clipped)


@kernel
def _forward_backward(
    potentials: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    """Marginals of the potentials' columns, the parts that spans are scored from, and log Z.

    All are scaled token by token. `entry[i]` is the weight of all before i, with a segment
    starting there; `leave[i]` that of all after i, with a segment ending there; `ahead[i, t]` that
    of all after i, given type t at i. Sequences are tokens offsets[s] to offsets[s + 1].
    """
    n, types = len(potentials), potentials.shape[1] - EXTRA_COLUMNS
    marginals, ahead = np.zeros(potentials.shape, np.float32), np.zeros((n, types))
    inside, nothing = np.zeros((n, types)), np.zeros(types)
    entry, leave, scale = np.zeros(n), np.zeros(n), np.zeros(n)
    outside, ended, log_z = np.zeros(n), np.zeros(n), 0.0
    for s in range(len(offsets) - 1):
        first, last = offsets[s], offsets[s + 1] - 1
        was_outside, had_ended, before = 1.0, 0.0, nothing
        for i in range(first, last + 1):
            own, now, total = potentials[i], inside[i], 0.0
            entry[i] = begin = (was_outside + had_ended * own[ADJACENT]) * own[START]
            go_on = np.float64(own[CONTINUE])
            for t in range(types):
                now[t] = (before[t] * go_on + begin) * own[t]
                total += now[t]
            outside[i] = (was_outside + had_ended) * own[OUTSIDE]
            scale[i] = factor = 1 / (outside[i] + total)
            for t in range(types):
                now[t] *= factor
            outside[i] *= factor
            ended[i] = total * factor * own[END]
            was_outside, had_ended, before = outside[i], ended[i], now
            log_z -= np.log(factor)
        log_z += np.log(was_outside + had_ended)
        after_outside = after_end = 1 / (was_outside + had_ended)
        for i in range(last, first - 1, -1):
            own, row, later, now = potentials[i], marginals[i], ahead[i], inside[i]
            leave[i] = stop = after_end * own[END]
            within = opening = 0.0
            for t in range(types):
                later[t] += stop
                row[t] = now[t] * later[t]
                within += now[t] * later[t]
                opening += own[t] * later[t]
            opening *= scale[i]
            row[OUTSIDE], row[END] = outside[i] * after_outside, ended[i] * after_end
            row[START] = entry[i] * opening
            row[CONTINUE] = within - row[START]
            if i > first:
                row[ADJACENT] = ended[i - 1] * own[ADJACENT] * own[START] * opening
                earlier, go_on = ahead[i - 1], own[CONTINUE] * scale[i]
                for t in range(types):
                    earlier[t] = go_on * own[t] * later[t]
                stay = after_outside * own[OUTSIDE] * scale[i]
                after_outside = stay + own[START] * opening
                after_end = stay + own[START] * own[ADJACENT] * opening
    return marginals, entry, leave, ahead, scale, log_z


def segment_loss(
    scores: np.ndarray, allowed: np.ndarray, offsets: np.ndarray
) -> tuple[float, np.ndarray]:
    """-log P(the labelling uses only `allowed` potentials), and its gradient by `scores`."""
    potentials = to_potentials(scores)
    free, *_, log_z = _forward_backward(potentials, offsets)
    gold, *_, log_gold = _forward_backward(potentials * allowed, offsets)
    return log_z - log_gold, free - gold


_Found = tuple[np.ndarray, np.ndarray]  # spans x (start, end), and spans x types


@kernel
def _likely(potentials: np.ndarray, least: float) -> _Found:
    """As `likely_segments`, for one sequence."""
    n, types, size = len(potentials), potentials.shape[1] - EXTRA_COLUMNS, 0
    marginals, entry, leave, ahead, scale, _ = _forward_backward(potentials, np.array([0, n]))
    room, run = int(marginals[:, START].sum() / least) + 1, np.empty(types)
    spans, probs = np.empty((room, 2), np.int64), np.empty((room, types), np.float32)
    for start in range(n):
        if marginals[start, START] < least:
            continue
        for t in range(types):
            run[t] = entry[start]
        for i in range(start, n):
            factor = scale[i] * (potentials[i, CONTINUE] if i > start else 1)
            total = still_open = 0.0
            for t in range(types):
                run[t] *= factor * potentials[i, t]
                total += run[t]
                still_open += run[t] * ahead[i, t]
            if still_open < least:
                break
            if total * leave[i] >= least and size < room:
                spans[size, 0], spans[size, 1] = start, i + 1
                for t in range(types):
                    probs[size, t] = run[t] * leave[i]
                size += 1
    return spans[:size], probs[:size]


@kernel
def likely_segments(potentials: np.ndarray, offsets: np.ndarray, least: float) -> _Found:
    """The (start, end) of each span that is a segment with probability `least` or more.

    With them comes, for each span and type, the probability of that span with that type. The
    sequences are taken one by one, so that their tables stay in the cache.
    """
    sequences, types, size = len(offsets) - 1, potentials.shape[1] - EXTRA_COLUMNS, 0
    found = [_likely(potentials[offsets[s] : offsets[s + 1]], least) for s in range(sequences)]
    total = sum([len(own_spans) for own_spans, _ in found])
    spans, probs = np.empty((total, 2), np.int64), np.empty((total, types), np.float32)
    for s, (own_spans, own_probs) in enumerate(found):
        for row in range(len(own_spans)):
            spans[size, 0] = offsets[s] + own_spans[row, 0]
            spans[size, 1] = offsets[s] + own_spans[row, 1]
            for t in range(types):
                probs[size, t] = own_probs[row, t]
            size += 1
    return spans, probs


def without_overlaps(spans: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """The spans that remain when the most confident are chosen first, in the order of the text."""
    return _first_come(spans, (-confidences).argsort(kind="stable")).nonzero()[0]


@kernel
def _first_come(spans: np.ndarray, order: np.ndarray) -> np.ndarray:
    length = 0
    for row in order:
        length = max(length, spans[row, 1])
    taken, kept = np.zeros(length, np.bool_), np.zeros(len(spans), np.bool_)
    for row in order:
        own = taken[spans[row, 0] : spans[row, 1]]
        if not own.any():
            own[:] = kept[row] = True
    return kept
