"""The points that new rows get from one card."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from roughcut.points.scorecard import Card, RuleTerm

_REASONS = 3

Codes = Mapping[str, np.ndarray]  # By kept column: each row's code, or -1 for a category never seen.


def points_by_term(card: Card, codes: Codes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each column and then each rule: a table of points that ends in 0, and each row's entry in it."""
    for name, terms in card.bins.items():
        yield np.array([*(term.points for term in terms), 0.0]), codes[name]
    for rule in card.rules:
        yield np.array([rule.term.points, 0.0]), (~_meets(rule, card, codes)).view(np.int8)


def _meets(rule: RuleTerm, card: Card, codes: Codes) -> np.ndarray:
    tests = [
        np.isin(np.arange(len(card.bins[name]) + 1), allowed).take(codes[name])
        for name, allowed in rule.when.items()
    ]
    return np.logical_and.reduce(tests)


def largest_terms(
    card: Card, codes: Codes, rows: int, in_words: Callable[[Mapping[str, list[int]], float], str]
) -> tuple[np.ndarray, list[list[str]]]:
    """Each row's few terms with most points either way: the row's place in a list of them, and that list."""
    conditions = [[{name: [code]} for code in range(len(terms))] for name, terms in card.bins.items()]
    conditions += [[rule.when] for rule in card.rules]
    words, sizes = [""], [0.0]  # By term. Term 0 fills up the reasons of a row that has too few.
    held = np.zeros((len(conditions) + _REASONS, rows), np.int32)
    for terms, whens, (points, entries) in zip(held, conditions, points_by_term(card, codes), strict=False):
        terms[:] = len(words) + entries % np.int32(len(points))
        words += [
            in_words(when, worth) if worth else "" for when, worth in zip([*whens, {}], points, strict=True)
        ]
        sizes += abs(points).tolist()
    by_size, shape = (-np.array(sizes)).argsort(kind="stable"), [len(words)] * _REASONS
    ranks = np.sort(by_size.argsort().astype(np.int32).take(held), axis=0)[:_REASONS]
    keys, places = np.unique(np.ravel_multi_index(tuple(ranks), shape), return_inverse=True)
    largest = by_size[np.array(np.unravel_index(keys, shape)).T].tolist()
    return places, [[words[term] for term in terms if words[term]] for terms in largest]
