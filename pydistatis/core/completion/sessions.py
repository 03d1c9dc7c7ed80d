"""Finding the sessions in a design: the largest sets of items whose pairs are all known."""

from typing import NamedTuple

import numpy as np

from pydistatis.core.linalg import Array

# With this many tables on a typical pair, a pair is left without any only on purpose.
_MANY_TABLES = 5


class Design(NamedTuple):
    """Which items each session has, in the order of joining, and each table's session.

    In a design that `is_linked`, the sessions are the study's own and meet only in their anchors.
    Otherwise they are patches that overlap in many ways, or that chance has made.
    """

    members: Array
    homes: Array
    is_linked: bool
    has_spanning_table: bool


def find_design(seen: Array, counts: Array) -> Design:
    """Find the sessions, from each table's items and the number of tables that have each pair."""
    known = (counts > 0) | np.eye(len(counts), dtype=bool)
    members = _in_joining_order(_cover(seen, known))
    shared = seen * 1.0 @ members.T
    homes = shared.argmax(axis=1)

    fills_session = np.median(shared.max(axis=1) / members[homes].sum(axis=1)) >= 0.75
    is_planned = fills_session or np.median(counts[known]) >= _MANY_TABLES
    has_every_pair = np.count_nonzero(members.T * 1.0 @ members) >= 0.95 * known.sum()
    is_simple = members.sum(axis=0).mean() <= 1.5 or not _has_loops(members)
    is_linked = bool(is_planned and has_every_pair and is_simple)
    return Design(members, homes, is_linked, bool((seen & ~members[homes]).any()))


def _cover(seen: Array, known: Array) -> Array:
    """Grow each table into a session, or into several if no table has some pair of its items."""
    item_sets = np.unique(seen, axis=0)
    found = np.zeros((0, len(known)), bool)
    for items in item_sets[np.argsort(-item_sets.sum(axis=1), kind="stable")]:
        left = items & ~found[:, items].all(axis=1).any()
        while left.any():
            session = _grow(known, preferred=[left, items])
            found, left = np.vstack([found, session]), left & ~session
    return np.unique(found, axis=0)


def _grow(known: Array, preferred: list[Array]) -> Array:
    """Gather items, the preferred ones first, for as long as all their pairs are known."""
    session, candidates = np.zeros(len(known), bool), np.ones(len(known), bool)
    for wanted in [*preferred, candidates]:
        while len(choice := np.flatnonzero(candidates & wanted)):
            n_partners = known[np.ix_(choice, choice)].sum(axis=1)
            added = choice[n_partners == len(choice)]
            if not len(added):
                added = choice[[n_partners.argmax()]]
            session[added] = True
            candidates &= known[added].all(axis=0) & ~session
    return session


def _in_joining_order(members: Array) -> Array:
    """Start with the largest session, and always go on with the one that has the most anchors."""
    order = [int(members.sum(axis=1).argmax())]
    placed, n_anchors = np.zeros(members.shape[1], bool), np.zeros(len(members))
    while len(order) < len(members):
        n_anchors += members[:, members[order[-1]] & ~placed].sum(axis=1)
        placed |= members[order[-1]]
        n_anchors[order[-1]] = -np.inf
        order.append(int(n_anchors.argmax()))
    return members[order]


def _has_loops(members: Array) -> bool:
    """Say whether any session takes its anchors from several earlier ones, as in a ring."""
    placed = np.logical_or.accumulate(members)
    return any(
        not members[:k, members[k] & placed[k - 1]].all(axis=1).any()
        for k in range(1, len(members))
    )
