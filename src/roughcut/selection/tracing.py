"""The path of a finished search: a score for each number of columns, and who else stood near at each step."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from roughcut.model.path import Path, PathStep, Reason, RunnerUp
from roughcut.parallel import using_threads
from roughcut.selection.additive import AdditiveFit
from roughcut.selection.forward import Forward
from roughcut.selection.judge import Verdict
from roughcut.selection.metrics import metric_for
from roughcut.selection.wording import why_stopped

_RUNNERS_UP = 3
_STANDS_IN = 0.8  # The share of a kept column's worth that its stand-in must have.


def traced(
    search: Forward,
    kept: Verdict,
    unjudged: Sequence[int],
    names: Sequence[str],
    reason: Reason,
    tolerance: float,
) -> Path:
    """`unjudged` columns are kept too, after those of `kept`."""
    with using_threads(None):
        tracer = _Tracer(search, kept, names)
        verdicts = tracer.verdicts(unjudged)
        whole_gain = 1 - min(verdict.loss for verdict in verdicts + search.verdicts)
        steps = [tracer.step(verdict, whole_gain) for verdict in verdicts]
    count, tested_on = len(kept.columns) + len(unjudged), search.sample.holdout.tested_on
    fleeting = [names[column] for column in search.fleeting if column not in search.chosen]
    elsewhere = "later rows" if search.sample.holdout.leaves_one_out else tested_on
    stopped = why_stopped(reason, count, tolerance, fleeting, elsewhere)
    return Path(tracer.metric.name, tested_on, steps, count, reason, stopped)


class _Tracer:
    def __init__(self, search: Forward, kept: Verdict, names: Sequence[str]) -> None:
        self._search, self._kept, self._names, self._judge = search, kept, names, search.judge
        self.metric = metric_for(search.sample.outcomes)

    def verdicts(self, unjudged: Sequence[int]) -> list[Verdict]:
        """On no column, the first, and so on: the kept ones, and then those that were followed after them."""
        search, kept = self._search, self._kept.columns
        later = search.chosen[search.chosen.index(kept[-1]) + 1 :] if kept else search.chosen
        columns, followed = kept + later, search.verdicts[-1].fit
        known = {verdict.columns: verdict for verdict in [*search.verdicts, self._kept]}
        verdicts = [
            known.get(columns[:count]) or self._judge.verdict(followed.only(columns[:count]))
            for count in range(len(columns) + 1)
        ]
        residuals = search.crossings.residuals(followed)
        for column in unjudged:
            verdicts.append(self._judge.verdict(verdicts[-1].fit.plus(column, residuals)))
        return verdicts

    def step(self, verdict: Verdict, whole_gain: float) -> PathStep:
        column = verdict.columns[-1] if verdict.columns else None
        gain = (1 - verdict.loss) / whole_gain if whole_gain > 0 else 0.0
        runners_up = self._runners_up(verdict.fit) if column in self._kept.columns else []
        name = None if column is None else self._names[column]
        return PathStep(name, *self._score(verdict), round(gain, 6), runners_up)

    def _score(self, verdict: Verdict) -> tuple[float, float]:
        """With its standard error, which between periods or groups is also that of their scores."""
        by_part = self._judge.over_rows(verdict.fit, partial(self.metric.measure, verdict.blend))
        figures = np.array([self.metric.read(sums, self._search.sample.unit) for sums in by_part])
        figures = figures[~np.isnan(figures[:, 0])]  # A part with one class has no AUC.
        if not len(figures):
            return 0.5, 0.0
        scores, errors = figures.T
        variance = max((errors**2).mean(), scores.var(ddof=1) if len(scores) > 1 else 0) / len(scores)
        return round(float(scores.mean()), 6), round(float(np.sqrt(variance)), 6)

    def _runners_up(self, fit: AdditiveFit) -> list[RunnerUp]:
        *earlier, column = fit.columns
        rivals = self._search.rivals.get(column, [])[:_RUNNERS_UP]
        if not rivals:
            return []
        before = fit.only(earlier)
        rest = self._kept.fit.only([other for other in self._kept.columns if other != column])
        loss_without = self._judge.verdict(rest).loss
        needed = loss_without - _STANDS_IN * max(loss_without - self._kept.loss, 0)
        residuals, rest_residuals = map(self._search.crossings.residuals, (before, rest))
        found, beside = [], column in fit.beside_ferns
        for rival in rivals:
            score, _ = self._score(self._judge.verdict(before.plus(rival, residuals, beside)))
            stands_in = False
            if rival not in self._kept.columns:
                swapped = [rival if other == column else other for other in self._kept.columns]
                fit = rest.plus(rival, rest_residuals, beside).only(swapped)
                stands_in = self._judge.verdict(fit).loss < needed
            found.append(RunnerUp(self._names[rival], score, stands_in))
        return sorted(found, key=lambda runner_up: -runner_up.score)
