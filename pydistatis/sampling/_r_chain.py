"""Finding where draws start in a stream of words, when their lengths vary."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis.sampling._twister import Twister, Words

# Below this many words, a loop is done before a sparse graph could be built.
_SHORT = 2000


def _follow(lengths: NDArray[Any]) -> NDArray[Any]:
    """Return 0, lengths[0] and so on: every position reached, up to len(lengths) itself."""
    end = len(lengths)
    if end < _SHORT:
        steps, reached = lengths.tolist(), [0]
        while reached[-1] < end:
            reached.append(reached[-1] + steps[reached[-1]])
        return np.array(reached if reached[-1] == end else reached[:-1])

    from scipy.sparse import csgraph, csr_array

    # Each position has one edge, to the next start, so a graph search walks the chain in C.
    nodes = end + int(lengths.max())
    first_edge = np.arange(nodes + 1, dtype=np.int32)
    targets = first_edge[:end] + lengths
    first_edge[end:] = end
    graph = csr_array((np.broadcast_to(1.0, end), targets, first_edge), shape=(nodes, nodes))
    path = csgraph.breadth_first_order(graph, 0, return_predecessors=False)
    return path if path[-1] == end else path[:-1]


def take_chain(
    twister: Twister, count: int, mean_length: float, lengths: Callable[[Words], NDArray[Any]]
) -> tuple[Words, NDArray[Any]]:
    """Use up `count` draws, and return their words and their `count + 1` boundaries.

    `lengths` tells, for each position, how many words a draw that started there would take.
    """
    ahead = int(count * mean_length + 8 * count**0.5) + 8
    while True:
        words = twister.peek(ahead)
        boundaries = _follow(lengths(words))[: count + 1]
        if len(boundaries) > count:
            twister.skip(int(boundaries[-1]))
            return words, boundaries.astype(np.intp)
        ahead *= 2
