"""Running LightGBM's trees, straight from their text file.

LightGBM walks one row down one tree at a time, and takes a second to import. Here each value becomes one byte, its
rank among the thresholds, and each split is tested on a block of rows at once: 32 rows or more to an instruction.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tocsin.arrays import Floats, Integers, compiled, offsets
from tocsin.errors import InputError

_BLOCK_ROWS = 1024  # A block of every scale's ranks stays in the processor's cache.

# A byte holds a rank, with 0 for a missing value; and a node's number within its tree.
_MARKS, _MOST_NODES = 254, 256

# Bits of LightGBM's decision_type.
_MISSING_GOES_LEFT = 2
_MISSING_IS_NAN = 8


class Forest(NamedTuple):
    """Tree t has the nodes from `starts[t]` to `starts[t + 1]`: its splits, parents first, and then its leaves.

    A scale is some of one feature's thresholds. Most features need only one.
    """

    starts: Integers
    value: Floats
    scale: Integers  # Of each split. A row goes right if its rank there, less `wrap`, is over `limit`.
    wrap: Integers  # 1 turns the 0 of a missing value into 255.
    limit: Integers
    left: Integers
    right: Integers
    feature: Integers  # Of each scale.
    marks: Floats  # A row for each scale: its thresholds in order, and then infinity.

    def margins(self, features: Floats) -> Floats:
        """The sum of the trees for each column of a float32 matrix that has a row for each feature."""
        return _margins(self, np.ascontiguousarray(features))

    def contributions(self, features: Floats) -> Floats:
        """How far each feature's splits moved each margin from the average one, in the shape of `features`."""
        return _contributions(self, np.ascontiguousarray(features))


def margins_by_fold(forests: list[Forest], features: Floats, columns: Integers, folds: Integers) -> Floats:
    """The margins of these columns, each from the forest that `folds` names."""
    margins = np.empty(len(columns))
    for fold, forest in enumerate(forests):
        margins[folds == fold] = forest.margins(features.take(columns[folds == fold], axis=1))
    return margins


def feature_names(text: str) -> list[str]:
    return text.partition("\nfeature_names=")[2].partition("\n")[0].split()


def parse_forest(text: str, feature_rows: Mapping[str, int], most_trees: int | None = None) -> Forest:
    """`feature_rows` says where each named feature will be in the matrix."""
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:][:most_trees]
    trees = [dict(line.split("=") for line in block.strip().splitlines()[1:]) for block in blocks]
    sizes = np.array([int(tree["num_leaves"]) * 2 - 1 for tree in trees])
    if sizes.max() > _MOST_NODES:
        raise InputError(f"The model has a tree of over {_MOST_NODES // 2} leaves, so tocsin did not train it.")
    starts = offsets(sizes)
    splits = np.repeat(sizes // 2, sizes)
    is_split = np.arange(starts[-1]) - np.repeat(starts[:-1], sizes) < splits

    def column(key: str) -> Floats:
        return np.array(" ".join(tree[key] for tree in trees).split(), np.float64)

    def by_node(of_splits: Floats | Integers, kind: type[np.generic]) -> Integers:
        values = np.zeros(starts[-1], kind)
        values[is_split] = of_splits
        return values

    exact = column("threshold").clip(-3e38, 3e38)
    nearest = exact.astype(np.float32)
    # Rounded down, a threshold sorts 32-bit values just as the exact one does.
    threshold = np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    rows = np.array([feature_rows[name] for name in feature_names(text)], np.int64)
    scale, rank, feature, marks = _scales(rows[column("split_feature").astype(np.int64)], threshold)
    decision = column("decision_type").astype(np.int64)
    # A split that met no missing value in training takes one for 0.
    wrap = ~np.where(decision & _MISSING_IS_NAN, (decision & _MISSING_GOES_LEFT) > 0, exact >= 0)
    # LightGBM writes leaf k as -k - 1.
    left, right = (
        by_node(np.where(child < 0, splits[is_split] - child - 1, child), np.uint8)
        for child in (column("left_child"), column("right_child"))
    )
    value = np.empty(starts[-1])
    value[is_split], value[~is_split] = column("internal_value"), column("leaf_value")
    steps = by_node(scale, np.int64), by_node(wrap, np.uint8), by_node(rank + 1 - wrap, np.uint8)
    return Forest(starts, value, *steps, left, right, feature, marks)


def _scales(features: Integers, thresholds: Floats) -> tuple[Integers, Integers, Integers, Floats]:
    """Each split's scale and its threshold's place there; and each scale's feature and marks."""
    values, value_of = np.unique(thresholds, return_inverse=True)
    distinct, which = np.unique(features << 32 | value_of, return_inverse=True)
    feature = distinct >> 32
    rank = (np.arange(len(distinct)) - np.searchsorted(feature, feature)) % _MARKS
    scale = np.cumsum(rank == 0) - 1
    marks = np.full((np.count_nonzero(rank == 0), 256), np.inf, np.float32)
    marks[scale, rank] = values[distinct & 0xFFFFFFFF]
    return scale[which], rank[which], feature[rank == 0], marks


@compiled
def _rank(forest: Forest, features: Floats, first: int, count: int) -> Integers:
    """For each scale and each of `count` rows: 1 more than the number of marks under its value, or 0 if missing."""
    ranks, under = np.empty((len(forest.feature), count), np.uint8), np.empty(count, np.int32)
    for scale in range(len(ranks)):
        values, marks = features[forest.feature[scale]][first : first + count], forest.marks[scale]
        for row in range(count):
            under[row] = not np.isnan(values[row])
        # Counting is quicker than searching, since it is done for many rows at once.
        for at in range(0, len(marks), 4):
            one, two, three, four = marks[at], marks[at + 1], marks[at + 2], marks[at + 3]
            if one == np.inf:
                break
            for row in range(count):
                value = values[row]
                under[row] += np.int32((value > one) + (value > two) + (value > three) + (value > four))
        for row in range(count):
            ranks[scale, row] = under[row]
    return ranks


@compiled
def _descend(forest: Forest, split: int, root: int, ranks: Integers, nodes: Integers) -> None:
    """Move the rows that are at this split on to its children."""
    own, here = ranks[forest.scale[split]], np.uint8(split - root)
    wrap, limit, left, right = forest.wrap[split], forest.limit[split], forest.left[split], forest.right[split]
    for row in range(len(nodes)):
        child = right if np.uint8(own[row] - wrap) > limit else left
        nodes[row] = child if nodes[row] == here else nodes[row]


@compiled
def _margins(forest: Forest, features: Floats) -> Floats:
    margins = np.zeros(features.shape[1])
    for first in range(0, len(margins), _BLOCK_ROWS):
        block = margins[first : first + _BLOCK_ROWS]
        ranks, nodes = _rank(forest, features, first, len(block)), np.empty(len(block), np.uint8)
        for tree in range(len(forest.starts) - 1):
            root, end = forest.starts[tree], forest.starts[tree + 1]
            nodes[:] = 0
            for split in range(root, root + (end - root) // 2):
                _descend(forest, split, root, ranks, nodes)
            values = forest.value[root:end]
            for row in range(len(block)):
                block[row] += values[nodes[row]]
    return margins


@compiled
def _contributions(forest: Forest, features: Floats) -> Floats:
    contributions = np.zeros(features.shape, np.float32)
    for first in range(0, features.shape[1], _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, features.shape[1] - first)
        ranks, nodes = _rank(forest, features, first, count), np.empty(count, np.uint8)
        for tree in range(len(forest.starts) - 1):
            root, end = forest.starts[tree], forest.starts[tree + 1]
            nodes[:] = 0
            for split in range(root, root + (end - root) // 2):
                _descend(forest, split, root, ranks, nodes)
                moved = contributions[forest.feature[forest.scale[split]]][first : first + count]
                left, right, none = forest.left[split], forest.right[split], np.float32(0)
                to_left = np.float32(forest.value[root + left] - forest.value[split])
                to_right = np.float32(forest.value[root + right] - forest.value[split])
                for row in range(count):
                    moved[row] += to_left if nodes[row] == left else to_right if nodes[row] == right else none
    return contributions
