"""How much detail a column's effect can bear, learned from its own bins (empirical Bayes).

An effect is a straight trend, an offset for missing values, and a wiggle: a random walk over ordered bins, or
independent offsets for categories. Each gets the prior variance under which the bins' sums are likeliest. So
a weak effect costs about one degree of freedom, and a strong one is followed bin by bin.
"""

from dataclasses import dataclass

import numpy as np

_STRENGTHS = np.geomspace(0.25, 4e6, 25)  # Signal over noise, for the wiggle's broadest component.
_FAINTEST = 0.2  # A component with less signal over noise is left out.


@dataclass(frozen=True)
class Shape:
    """The effect is `features @ coefficients`, where each coefficient is standard normal beforehand."""

    features: np.ndarray  # Bins × features. Under the bins' weights they are centred and orthogonal.
    evidence: float  # Twice the log of the Bayes factor against no effect.

    def smoothed(self, weights: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The likeliest effect, by bin and output."""
        return self.features / (weights @ self.features**2 + 1) @ (self.features.T @ sums)


def normal_scores(weights: np.ndarray) -> np.ndarray:
    """Where each bin's middle would lie if the column were normal. The bins are on the last axis."""
    total = weights.sum(axis=-1, keepdims=True)
    below = ((weights.cumsum(axis=-1) - weights / 2) / total.clip(1e-300)).clip(0.002, 0.998)
    return 4.91 * (below**0.14 - (1 - below) ** 0.14)  # Tukey's lambda distribution, which is near enough.


def shape_of(weights: np.ndarray, sums: np.ndarray, in_order: int, freedom: int = 1) -> Shape:
    """The prior that suits these sums, by bin and output.

    Each output's sum in a bin is its weight times the effect, plus noise whose variance is its weight.
    `freedom` of the outputs are independent. The first `in_order` bins lie in order, and any other bin of
    such a column holds its missing values.
    """
    size = len(weights)
    weights = weights.clip(1e-9 * weights.max() + 1e-12)
    # Orthonormal under the weights: the constant, and then the directions that have a variance of their own.
    directions: list[np.ndarray] = [np.ones(size)]
    if 0 < in_order < size:
        directions.append(np.arange(size) >= in_order)
    places = np.zeros(size)
    if in_order > 1:
        places[:in_order] = normal_scores(weights[:in_order])
        directions.append(places)
    roots = np.sqrt(weights)[:, np.newaxis]
    basis = np.linalg.qr(roots * np.column_stack(directions))[0]
    standardised = sums / roots
    squares = ((basis[:, 1:].T @ standardised) ** 2).sum(axis=1)
    strengths = (squares / freedom - 1).clip(1)
    components, evidence = basis[:, 1:] * np.sqrt(strengths), _evidence(squares, strengths, freedom)

    if size > len(directions):
        covariance = -abs(places - places[:, np.newaxis]) if in_order else np.eye(size)
        rest = np.eye(size) - basis @ basis.T
        variances, vectors = np.linalg.eigh(rest @ (roots * covariance * roots.T) @ rest)
        squares = ((vectors.T @ standardised) ** 2).sum(axis=1)
        tried = np.outer(_STRENGTHS, variances.clip(0) / variances[-1].clip(1e-300))
        evidences = _evidence(squares, tried, freedom)
        if evidences.max() > 0 or not in_order:
            strengths = tried[evidences.argmax()]
            clear = strengths > _FAINTEST
            components = np.hstack([components, vectors[:, clear] * np.sqrt(strengths[clear])])
            evidence += evidences.max()
    return Shape(components / roots if components.size else np.zeros((size, 1)), float(evidence))


def sharp_or_smooth(weights: np.ndarray, sums: np.ndarray, in_order: int, freedom: int) -> Shape:
    """As `shape_of`, but one sharp step if that is likelier. On few rows, smoothing would blur it."""
    smooth = shape_of(weights, sums, in_order, freedom)
    if in_order < 3:
        return smooth
    below, total = weights[:in_order].cumsum(), weights[:in_order].sum()
    excess = sums[:in_order].cumsum(axis=0) - np.outer(below / total, sums[:in_order].sum(axis=0))
    cut = int(((excess**2).sum(axis=1) / (below * (total - below)).clip(1e-12))[:-1].argmax()) + 1
    starts = [0, cut, in_order][: 2 + (in_order < len(weights))]
    sharp = shape_of(np.add.reduceat(weights, starts), np.add.reduceat(sums, starts), 2, freedom)
    evidence = sharp.evidence - 2 * np.log(in_order - 1)  # Any of the cuts could have been the best.
    if evidence <= smooth.evidence:
        return smooth
    return Shape(sharp.features.repeat(np.diff([*starts, len(weights)]), axis=0), float(evidence))


def _evidence(squares: np.ndarray, strengths: np.ndarray, freedom: int) -> np.ndarray:
    """For components with these squared z-scores and these ratios of prior variance to noise."""
    return (squares * strengths / (1 + strengths) - freedom * np.log1p(strengths)).sum(axis=-1)
