"""Indices from 0 with unequal probabilities, as R's sample() draws them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats, Integers, allocate, in_turn
from pydistatis.sampling.r._indices import attempt_shape, attempts
from pydistatis.sampling.r._twister import Twister, Words, uniforms

_ALIAS_ABOVE = 200


def _descending(prob: Floats, reachable: int) -> NDArray[Any]:
    """Order the items from likeliest down, with ties as a textbook heapsort leaves them."""
    order = np.argsort(-prob)
    if np.diff(prob[order[:reachable]]).all():
        return order

    weight, heap = prob.tolist(), list(range(len(prob)))

    def sink(item: int, place: int, end: int) -> None:
        while (child := 2 * place + 1) < end:
            if child + 1 < end and weight[heap[child + 1]] < weight[heap[child]]:
                child += 1
            if weight[item] <= weight[heap[child]]:
                break
            heap[place], place = heap[child], child
        heap[place] = item

    for place in reversed(range(len(heap) // 2)):
        sink(heap[place], place, len(heap))
    for end in range(len(heap) - 1, 0, -1):
        last, heap[end] = heap[end], heap[0]
        sink(last, 0, end)
    return np.array(heap)


def _alias_table(prob: Floats) -> tuple[Floats, Integers]:
    """Return Walker's (1977) table: each cell's cut-off, plus its index, and its alias."""
    n = len(prob)
    small = prob * n < 1
    shares, aliases = (prob * n).tolist(), list(range(n))
    queue = np.append(small.nonzero()[0], (~small).nonzero()[0][::-1]).tolist()
    donor = np.count_nonzero(small)
    # A large cell that falls below 1 by giving is already next in line among the small ones.
    for cell in queue[:-1] if 0 < donor < n else []:
        aliases[cell] = giver = queue[donor]
        shares[giver] += shares[cell] - 1
        donor += shares[giver] < 1
        if donor == n:
            break
    return np.array(shares) + np.arange(n), np.array(aliases)


def _cells_and_coins(twister: Twister, n: int, count: int) -> tuple[NDArray[Any], Words]:
    """Draw `count` times an index by rejection and then one more word."""
    width, bits = attempt_shape(n)

    def lengths(words: Words) -> NDArray[Any]:
        return (attempts(words, width, bits, 1) < n) + np.uint8(width)

    # A link of the chain is one attempt, so it takes several rounds to collect enough successes.
    cells, coins = [], []
    while count:
        words, boundaries = twister.take_chain(count, width + n / 2**bits, lengths)
        starts = boundaries[:-1].compress(np.diff(boundaries) > width)
        cells.append(attempts(words, width, bits, 1).take(starts))
        coins.append(words.take(starts + width))
        count -= len(starts)
    return np.concatenate(cells), np.concatenate(coins)


def _by_alias(twister: Twister, prob: Floats, out: Integers) -> Integers:
    n = len(prob)
    cutoffs, aliases = _alias_table(prob)

    def look_up(drawn: Any, part: Integers) -> None:
        # Under Rounding one word picks the cell, and what is left of it is the coin.
        points = n * uniforms(drawn) if twister.rounding else drawn[0] + uniforms(drawn[1])
        cells = points.astype(np.int64) if twister.rounding else drawn[0]
        part[...] = np.where(points < cutoffs[cells], cells, aliases[cells])

    draw = twister.take if twister.rounding else partial(_cells_and_coins, twister, n)
    return in_turn(out, draw, look_up)


def _without_replacement(twister: Twister, prob: Floats, size: int) -> Integers:
    """Draw `size` different indices, each in proportion to `prob` among those left."""
    if size > (possible := np.count_nonzero(prob)):
        raise InputError(
            f"size is {size:,}, but prob is above 0 for only {possible:,} items; "
            "ask for fewer, or pass replace=True."
        )
    out, order = allocate(size, np.int64), _descending(prob, reachable=len(prob))
    left, mass = prob[order], 1.0
    cumulative = left.cumsum()
    for draw, u in enumerate(uniforms(twister.take(size)).tolist()):
        last = len(prob) - 1 - draw
        place = cumulative[:last].searchsorted(mass * u)
        out[draw] = order[place]
        mass -= left[place]
        for array in (order, left):
            array[place:last] = array[place + 1 : last + 1]
        # Added afresh, not corrected by a subtraction, so that the sums round as R's do.
        np.cumsum(left[:last], out=cumulative[:last])
    return out


def weighted(twister: Twister, weights: Floats, size: int, replace: bool) -> Integers:
    """Draw `size` indices in proportion to `weights`."""
    # Left to right, as R adds them: NumPy's pairwise sum can differ in the last bit.
    prob = weights / weights.cumsum()[-1]
    if not replace:
        return _without_replacement(twister, prob, size)
    out = allocate(size, np.int64)
    if np.count_nonzero(len(prob) * prob > 0.1) > _ALIAS_ABOVE:
        return _by_alias(twister, prob, out)
    order = _descending(prob, reachable=int(np.count_nonzero(prob)))
    cumulative = prob[order[:-1]].cumsum()

    def invert(words: Words, part: Integers) -> None:
        part[...] = order[cumulative.searchsorted(uniforms(words))]

    return in_turn(out, twister.take, invert)
