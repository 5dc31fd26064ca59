"""Decision trees as plain arrays, whichever library grew them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model_service.features.kernels import compiled
from model_service.features.panel import Flags, Floats, Rows

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Trees:
    roots: Rows
    feature: Rows
    """-1 in a leaf."""
    threshold: Doubles
    unknown_left: Flags
    left: Rows
    right: Rows
    value: Doubles
    """What the tree expects of the rows that reach the node."""

    @classmethod
    def of(cls, columns: dict[str, Any]) -> "Trees":
        types = {"threshold": np.float64, "value": np.float64, "unknown_left": np.bool_}
        return cls(**{name: np.array(values, types.get(name, np.int32)) for name, values in columns.items()})

    def total(self, values: Floats, shares: Floats, weight: float) -> Doubles:
        """The sum of the trees' leaves.

        Each split's change of expectation is added, weighed, to its feature's share.
        """
        return _walk(
            values,
            shares,
            weight,
            self.roots,
            self.feature,
            self.threshold,
            self.unknown_left,
            self.left,
            self.right,
            self.value,
        )


@compiled
def _walk(
    values: Floats,
    shares: Floats,
    weight: float,
    roots: Rows,
    feature: Rows,
    threshold: Doubles,
    unknown_left: Flags,
    left: Rows,
    right: Rows,
    value: Doubles,
) -> Doubles:
    size = values.shape[1]
    total = np.zeros(size)
    # Successive days mostly take the same path, so tree by tree over a few hundred is kind to the processor.
    for start in range(0, size, 256):
        for root in roots:
            for row in range(start, min(start + 256, size)):
                node = root
                while feature[node] >= 0:
                    split = feature[node]
                    cell = values[split, row]
                    child = (
                        left[node]
                        if cell <= threshold[node] or (cell != cell and unknown_left[node])
                        else right[node]
                    )
                    shares[split, row] += weight * (value[child] - value[node])
                    node = child
                total[row] += value[node]
    return total


def from_lightgbm(dumped: dict[str, Any]) -> Trees:
    columns: dict[str, list[Any]] = {name: [] for name in Trees.__annotations__}

    def add(node: dict[str, Any]) -> int:
        at, split = len(columns["value"]), "split_feature" in node
        threshold = node.get("threshold", 0.0)
        # Where training saw no unknown value, LightGBM takes one as zero.
        unknown_left = node["default_left"] if node.get("missing_type") == "NaN" else threshold >= 0
        cells = (
            node.get("split_feature", -1),
            threshold,
            unknown_left,
            -1,
            -1,
            node["internal_value" if split else "leaf_value"],
        )
        for name, cell in zip(list(columns)[1:], cells, strict=True):
            columns[name].append(cell)
        if split:
            columns["left"][at], columns["right"][at] = add(node["left_child"]), add(node["right_child"])
        return at

    columns["roots"] = [add(tree["tree_structure"]) for tree in dumped["tree_info"]]
    return Trees.of(columns)


def from_forest(forest: Any) -> Trees:
    """A scikit-learn forest, whose trees' sum is then the share of warning days."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    return Trees.of(
        {
            "roots": roots,
            "feature": np.concatenate([np.maximum(tree.feature, -1) for tree in trees]),
            "threshold": np.minimum(np.concatenate([tree.threshold for tree in trees]), 1e300),
            "unknown_left": np.concatenate([tree.missing_go_to_left for tree in trees]),
            "left": np.concatenate(
                [tree.children_left + root for tree, root in zip(trees, roots, strict=True)]
            ),
            "right": np.concatenate(
                [tree.children_right + root for tree, root in zip(trees, roots, strict=True)]
            ),
            "value": np.concatenate([tree.value[:, 0, 1] for tree in trees]) / len(trees),
        }
    )
