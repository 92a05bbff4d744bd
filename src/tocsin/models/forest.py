"""Running LightGBM's trees, straight from their text file.

LightGBM walks one row down one tree at a time, and takes a second to import. Testing each split on a block of
rows at once is several times quicker, and leaves the paths that an alert's reason is made from.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled, offsets

_BLOCK_ROWS = 512  # A block of every feature stays in the processor's cache.

# Bits of LightGBM's decision_type.
_MISSING_GOES_LEFT = 2
_MISSING_IS_NAN = 8


class Forest(NamedTuple):
    """Tree t has the nodes from `starts[t]` to `starts[t + 1]`: its splits, parents first, and then its leaves."""

    starts: Integers
    feature: Integers
    threshold: Floats
    missing_goes_left: Flags
    left: Integers
    right: Integers
    parent: Integers  # -1 at a root.
    value: Floats

    def margins(self, features: Floats) -> Floats:
        """The sum of the trees for each column of a float32 matrix that has a row for each feature."""
        return _margins(self, features)

    def contributions(self, features: Floats) -> Floats:
        """How far each feature's splits moved each margin from the average one, in the shape of `features`."""
        return _contributions(self, np.ascontiguousarray(features)).T


def margins_by_fold(forests: list[Forest], features: Floats, columns: Integers, folds: Integers) -> Floats:
    """The margins of these columns, each from the forest that `folds` names."""
    margins = np.empty(len(columns))
    for fold, forest in enumerate(forests):
        margins[folds == fold] = forest.margins(features.take(columns[folds == fold], axis=1))
    return margins


def feature_names(text: str) -> list[str]:
    return text.partition("\nfeature_names=")[2].partition("\n")[0].split()


def parse_forest(text: str, feature_rows: Mapping[str, int]) -> Forest:
    """`feature_rows` says where each named feature will be in the matrix."""
    names = feature_names(text)
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
    trees = [dict(line.split("=") for line in block.strip().splitlines()[1:]) for block in blocks]
    sizes = np.array([int(tree["num_leaves"]) * 2 - 1 for tree in trees])
    starts = offsets(sizes)
    tree_start, splits = np.repeat(starts[:-1], sizes), np.repeat(sizes // 2, sizes)
    is_split = np.arange(starts[-1]) - tree_start < splits

    def column(key: str, at: Flags = is_split) -> Floats:
        values = np.zeros(starts[-1])
        values[at] = np.array(" ".join(tree[key] for tree in trees).split(), np.float64)
        return values

    # LightGBM writes leaf k as -k - 1.
    left, right = (
        (tree_start + np.where(child < 0, splits - child - 1, child)).astype(np.int32)
        for child in (column("left_child"), column("right_child"))
    )
    parent = np.full(starts[-1], -1, np.int32)
    parent[left[is_split]] = parent[right[is_split]] = np.flatnonzero(is_split)

    exact = column("threshold").clip(-3e38, 3e38)
    nearest = exact.astype(np.float32)
    decision = column("decision_type").astype(np.int64)
    return Forest(
        starts=starts,
        feature=np.array([feature_rows[name] for name in names], np.int32)[column("split_feature").astype(np.int32)],
        # Rounded down, a threshold sorts 32-bit values just as the exact one does.
        threshold=np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest),
        # A split that met no missing value in training takes one for 0.
        missing_goes_left=np.where(decision & _MISSING_IS_NAN, (decision & _MISSING_GOES_LEFT) > 0, exact >= 0),
        left=left,
        right=right,
        parent=parent,
        value=column("internal_value") + column("leaf_value", ~is_split),
    )


@compiled
def _find_leaves(forest: Forest, tree: int, features: Floats, first: int, nodes: Integers) -> None:
    """Fill `nodes` with the leaf that each row reaches, from row `first` on."""
    root = forest.starts[tree]
    nodes[:] = root
    for split in range(root, root + (forest.starts[tree + 1] - root) // 2):
        values = features[forest.feature[split]][first : first + len(nodes)]
        threshold, left, right, here = (
            forest.threshold[split],
            forest.left[split],
            forest.right[split],
            np.int32(split),
        )
        # Every comparison with NaN is false, so the way of asking decides where a missing value goes.
        if forest.missing_goes_left[split]:
            for row in range(len(nodes)):
                child = right if values[row] > threshold else left
                nodes[row] = child if nodes[row] == here else nodes[row]
        else:
            for row in range(len(nodes)):
                child = left if values[row] <= threshold else right
                nodes[row] = child if nodes[row] == here else nodes[row]


@compiled
def _margins(forest: Forest, features: Floats) -> Floats:
    margins = np.zeros(features.shape[1])
    for first in range(0, len(margins), _BLOCK_ROWS):
        block = margins[first : first + _BLOCK_ROWS]
        leaves = np.empty(len(block), np.int32)
        for tree in range(len(forest.starts) - 1):
            _find_leaves(forest, tree, features, first, leaves)
            for row in range(len(block)):
                block[row] += forest.value[np.uint32(leaves[row])]
    return margins


@compiled
def _contributions(forest: Forest, features: Floats) -> Floats:
    contributions = np.zeros((features.shape[1], features.shape[0]))
    for first in range(0, len(contributions), _BLOCK_ROWS):
        leaves = np.empty(min(_BLOCK_ROWS, len(contributions) - first), np.int32)
        for tree in range(len(forest.starts) - 1):
            _find_leaves(forest, tree, features, first, leaves)
            for row in range(len(leaves)):
                node = leaves[row]
                while forest.parent[node] >= 0:
                    parent = forest.parent[node]
                    contributions[first + row, forest.feature[parent]] += forest.value[node] - forest.value[parent]
                    node = parent
    return contributions
