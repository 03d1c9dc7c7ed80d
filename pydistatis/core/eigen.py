"""First eigenpairs: of many small matrices, of many large ones, and of ones known by products.

"First" means furthest to the right, not largest in size: tables may be indefinite.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    double_center,
    probe,
    ratio,
    square_sums,
)

# Sizes at which each method stops being the fastest.
_LAPACK_CELLS = 1200
_SQUARING_SIZE = 44
_DENSE_SOLVER_SIZE = 40
_SQUARINGS = 10
_CACHE_CELLS = 2**16
# The residual bounds the eigenvalue's error even when two eigenvalues nearly tie.
_RESIDUAL = 3e-11
_DIGITS_PER_STEP = 0.8


def power_iteration(
    multiply: Callable[[Array, Array], Array],
    operands: Array,
    start: Array,
    tolerance: float,
    stride: int = 1,
    most_rounds: int = 1000,
) -> tuple[Array, Array, Array]:
    """Find the dominant eigenpair of many operators at once, from a row of `start` for each.

    `multiply(vectors, operands)` applies each operator, which a row of `operands` describes, to
    its vector. A round is `stride` products. The result is the eigenvalues, the unit vectors, and
    the rows whose entries still moved by more than `tolerance` of a typical entry.
    """
    values, vectors = np.empty(len(start)), np.empty_like(start)
    unsolved, images = np.arange(len(start)), start
    for rounds_left in reversed(range(most_rounds)):
        for _ in range(stride - 1):
            images = multiply(images, operands)
        current = ratio(images, np.sqrt(np.vecdot(images, images))[:, None])
        images = multiply(current, operands)
        lengths = np.sqrt(np.vecdot(images, images))
        moves = np.abs(images - lengths[:, None] * current).max(axis=1)
        going = moves > tolerance * start.shape[1] ** -0.5 * lengths
        # Setting solved rows aside copies the operands, so it waits until they are half.
        if going.sum() <= len(going) // 2 or not rounds_left:
            values[unsolved], vectors[unsolved] = lengths, ratio(images, lengths[:, None])
            unsolved, images, operands = unsolved[going], images[going], operands[going]
            if not len(unsolved):
                break
    return values, vectors, unsolved


def first_eigenpair(matrix: Array) -> tuple[float, Array]:
    """Return a similarity matrix's first eigenpair; among ties, the vector nearest to equal."""
    if len(matrix) > _DENSE_SOLVER_SIZE and matrix.min() >= 0:
        # Without negative entries, powers lead from equal weights to the first eigenvector.
        start = matrix.sum(axis=1)[None]
        values, vectors, unsolved = power_iteration(
            lambda rows, _: rows @ matrix, start, start, 2e-14, stride=8, most_rounds=6
        )
        if not len(unsolved):
            return float(values[0]), vectors[0]
    values, vectors = descending_eigh(matrix)
    if len(values) > 1 and values[1] > values[0] * (1 - 1e-12):
        tied = vectors[:, values > values[0] * (1 - 1e-12)]
        nearest = tied @ tied.sum(axis=0)
        return float(values[0]), ratio(nearest, np.sqrt(nearest @ nearest))
    return float(values[0]), vectors[:, 0]


def largest_eigenvalues(cells: Array, factor: float = 1.0, center: bool = False) -> Array:
    """Return the largest eigenvalue of each factor * cells[k], doubly centred on request."""
    n = cells.shape[-1]
    if n > _SQUARING_SIZE:
        return _lanczos(cells, factor, center)
    if cells.size <= _LAPACK_CELLS and factor == 1 and not center:
        return np.linalg.eigvalsh(cells)[:, -1]
    values = np.empty(len(cells))
    for part in slices(len(cells), _CACHE_CELLS // n**2):
        tables = double_center(cells[part]) if center else cells[part]
        values[part] = _leading_pairs(tables if factor == 1 else factor * tables)[0]
    return values


def _leading_pairs(matrices: Array) -> tuple[Array, Array]:
    """Return each small matrix's first eigenvalue and eigenvector, by repeated squaring.

    Ten batched products cost less than a LAPACK call for each matrix, at these sizes.
    """
    count, n, _ = matrices.shape
    if matrices.size <= _LAPACK_CELLS or count <= 3:
        values, vectors = np.linalg.eigh(matrices)
        return values[:, -1], vectors[:, :, -1]

    # The shift puts the spectrum in [0, 2], so the rightmost eigenvalue is the one that grows.
    power = matrices * ratio(1.0, np.sqrt(square_sums(matrices)))[:, None, None]
    power.reshape(count, -1)[:, :: n + 1] += 1
    spare = np.empty_like(power)
    for step in range(_SQUARINGS):
        if step == _SQUARINGS - 3:
            power *= ratio(1.0, np.einsum("kii->k", power))[:, None, None]
        power, spare = np.matmul(power, power, out=spare), power

    diagonals = np.einsum("kii->ki", power)
    vectors = np.matvec(power, power[np.arange(count), diagonals.argmax(axis=1)])
    vectors = ratio(vectors, np.sqrt(square_sums(vectors))[:, None])
    values = np.vecdot(vectors, np.matvec(matrices, vectors))

    # A power of rank one proves convergence.
    traces = diagonals.sum(axis=1)
    unproved = square_sums(power) <= (1 - 1e-6) * traces**2
    if np.count_nonzero(unproved) > count // 8:
        # So does an exact tie: an eigenvector as high as the mean of all that the power holds.
        residuals = np.sqrt(square_sums(np.matvec(matrices, vectors) - values[:, None] * vectors))
        means = ratio(np.einsum("kij,kij->k", matrices, power), traces)
        unproved &= np.maximum(residuals, means - values) >= _RESIDUAL / 100 * values
    if unproved.any():
        exact_values, exact_vectors = np.linalg.eigh(matrices[unproved])
        values[unproved], vectors[unproved] = exact_values[:, -1], exact_vectors[:, :, -1]
    return values, vectors


def _lanczos(cells: Array, factor: float, center: bool) -> Array:
    """Run Lanczos on all matrices in step, until each has converged.

    Each step multiplies a matrix's newest vector, and keeps what is new in the product. In the
    basis of those vectors the matrix is tridiagonal (`diagonal`, and `beside` it), and that small
    matrix's first eigenvalue soon reaches the large one's. Only the last two vectors are kept:
    round-off then repeats eigenvalues that have converged, but adds no false one (Paige, 1980).
    """
    count, n, _ = cells.shape
    start = probe(n) - center * probe(n).mean()
    # With the constant vector beside the two, orthogonalising also centres.
    recent = np.zeros((count, 2 + center, n))
    recent[:, 0], recent[:, 2:] = start / np.sqrt(start @ start), n**-0.5
    diagonal, beside = np.empty((2, count, n))
    values, places, going = np.empty(count), np.arange(count), np.ones(count, bool)
    next_check = 6

    for step in range(n):
        newest = step % 2
        vector = np.matvec(cells, recent[:, newest])
        overlaps = np.matvec(recent, vector)
        vector -= np.vecmat(overlaps, recent)
        # Once leaves the round-off of a large part, which may be more than what is new.
        vector -= np.vecmat(np.matvec(recent, vector), recent)
        lengths = np.sqrt(np.vecdot(vector, vector))
        diagonal[:, step], beside[:, step] = overlaps[:, newest], lengths
        if step == 0:
            noise = 1e-13 * (np.abs(overlaps[:, 0]) + lengths)
        # A table of low rank runs out of directions; zeros then keep its answer as it is.
        np.divide(
            vector, np.where(lengths > noise, lengths, np.inf)[:, None], out=recent[:, 1 - newest]
        )
        if step + 1 < next_check:
            continue

        state = diagonal[going, :next_check], beside[going, :next_check], noise[going]
        values[places[going]], errors = _ritz(factor, *state)
        going[going] = errors > 1
        if not going.any():
            return values
        # A check costs several steps, and a step gains less than a digit at first.
        next_check += 2 + int(np.log10(errors.max()) / _DIGITS_PER_STEP)
        if going.sum() <= len(going) // 8:
            work: list[Any] = [cells, recent, diagonal, beside, noise, places, going]
            cells, recent, diagonal, beside, noise, places, going = (x[going] for x in work)
    slowest = double_center(cells[going]) if center else cells[going]
    values[places[going]] = np.linalg.eigvalsh(factor * slowest)[:, -1]
    return values


def _ritz(factor: float, diagonal: Array, beside: Array, noise: Array) -> tuple[Array, Array]:
    """Return each tridiagonal matrix's first eigenvalue, and its residual over what is allowed."""
    count, size = diagonal.shape
    flat = np.zeros((count, size * size))
    flat[:, :: size + 1] = factor * diagonal
    flat[:, 1 :: size + 1] = flat[:, size :: size + 1] = factor * beside[:, :-1]
    values, vectors = _leading_pairs(flat.reshape(count, size, size))
    allowed = np.maximum(_RESIDUAL * np.abs(values / factor), noise)
    return values, ratio(np.abs(beside[:, -1] * vectors[:, -1]), allowed)


def dominant_eigenvalues(multiply: Callable[[Array], Array], start: Array) -> Array:
    """Return the first eigenvalue of many Gram matrices, to four or five digits, in few products.

    `multiply` applies each matrix to its own row. This is Lanczos, from the rows of `start`. A
    row's value is fixed once it has converged, so that it does not depend on the other rows.
    """
    values, unsolved = np.zeros(len(start)), np.ones(len(start), bool)
    diagonals, lengths = [], [np.sqrt(square_sums(start))]
    previous, image = np.zeros_like(start), start
    while unsolved.any():
        vector = ratio(image, lengths[-1][:, None])
        image = multiply(vector)
        diagonals.append(np.vecdot(image, vector))
        image -= diagonals[-1][:, None] * vector + lengths[-1][:, None] * previous
        lengths.append(np.sqrt(square_sums(image)))
        previous, each = vector, np.arange(len(diagonals))
        lower = np.zeros((len(start), len(each), len(each)))
        lower[:, each, each], lower[:, each[1:], each[:-1]] = (
            np.transpose(diagonals),
            np.transpose(lengths)[:, 1:-1],
        )
        ritz, directions = np.linalg.eigh(lower[unsolved])
        # The eigenvalue lies above its estimate by at least the squared residual over its size.
        gain = ratio((lengths[-1][unsolved] * directions[:, -1, -1]) ** 2, ritz[:, -1])
        values[unsolved] = ritz[:, -1] + gain
        unsolved[unsolved] = gain > 1e-4 * np.abs(ritz[:, -1])
    return values
