"""The compiled part of `mcod`: one point at a time, search outwards in time for just enough neighbours."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from model_service.features.kernels import compiled

Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]

# Points compared at once: one for each bit of a mask.
TILE = 64


@compiled
def scan(columns: Doubles, enter: Indices, leave: Indices, wanted: Indices, limit: float, k: int) -> Indices:
    """Rows of (point, first, last, fewest) for the wanted points.

    `columns` holds a point in each column, oldest first. Point p is in the windows from `enter[p]` up to but
    not including `leave[p]`. A neighbour lies at a squared distance of at most `limit`.
    """
    size = columns.shape[1]
    tiles = _tiled(columns)
    squares = np.empty(TILE)
    later, earlier = np.empty(min(k, size), np.int64), np.empty(min(k, size), np.int64)
    spells = [0 for _ in range(0)]
    oldest = newest = 0
    for point in wanted:
        while leave[oldest] <= enter[point]:
            oldest += 1
        while newest + 1 < size and enter[newest + 1] < leave[point]:
            newest += 1

        # Later neighbours outlive the point, so k of them make it an inlier for good.
        coming = _probe(tiles, point, newest, limit, k, squares, later)
        come = 0
        while come < coming and enter[later[come]] == enter[point]:
            come += 1
        if come == k:
            continue
        staying = _probe(tiles, point, oldest, limit, k - come, squares, earlier)
        if coming == k and come + staying == k and enter[later[k - 1]] <= leave[earlier[staying - 1]]:
            continue

        # The count only changes where a neighbour comes or goes, however many windows lie between.
        window, ongoing = enter[point], False
        while window < leave[point]:
            while come < coming and enter[later[come]] <= window:
                come += 1
            while staying and leave[earlier[staying - 1]] <= window:
                staying -= 1
            change = leave[point]
            if come < coming:
                change = min(change, enter[later[come]])
            if staying:
                change = min(change, leave[earlier[staying - 1]])
            count = come + staying
            if count < k and ongoing:
                spells[-2], spells[-1] = change - 1, min(spells[-1], count)
            elif count < k:
                for value in (point, window, change - 1, count):
                    spells.append(value)
            window, ongoing = change, count < k
    return np.array(spells).reshape(-1, 4)


@compiled
def _tiled(columns: Doubles) -> Doubles:
    """The points as [tile, variable, lane], so that a tile is one run of memory."""
    variables, size = columns.shape
    tiles = np.zeros((size // TILE + 1, variables, TILE))
    for variable in range(variables):
        for point in range(size):
            tiles[point // TILE, variable, point % TILE] = columns[variable, point]
    return tiles


@compiled
def _probe(
    tiles: Doubles, point: int, stop: int, limit: float, most: int, squares: Doubles, found: Indices
) -> int:
    """Put in `found` up to `most` neighbours from `point` to `stop` inclusive, nearest in time first."""
    step = 1 if stop > point else -1
    low, high = (point + 1, stop) if step == 1 else (stop, point - 1)
    count = 0
    for tile in range(point // TILE, stop // TILE + step, step):
        near = _near(tiles, tile, point, limit, squares)
        while near:
            lane: np.uint64 = trailing_zeros(near)  # type: ignore[call-arg]
            if step == -1:
                lane = np.uint64(TILE - 1) - leading_zeros(near)
            near ^= np.uint64(1) << lane
            other = tile * TILE + np.int64(lane)
            if low <= other <= high:
                found[count] = other
                count += 1
                if count == most:
                    return count
    return count


@njit(inline="always")
def _near(tiles: Doubles, tile: int, point: int, limit: float, squares: Doubles) -> np.uint64:
    """A bit for each point of the tile that is a neighbour. The loops have no branch, so they vectorise."""
    for lane in range(TILE):
        squares[lane] = 0.0
    for variable in range(tiles.shape[1]):
        own = tiles[point // TILE, variable, point % TILE]
        for lane in range(TILE):
            gap = tiles[tile, variable, lane] - own
            squares[lane] += gap * gap
    near = np.uint64(0)
    for lane in range(TILE):
        near |= np.uint64(squares[lane] <= limit) << np.uint64(lane)
    return near
