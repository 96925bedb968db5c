import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import roughcut as rc
from tests.tables import METHODS, answer, positions, random_frame, scales_of, synthetic, twin_of

seeds = st.integers(0, 10**6)


class ChangingTable(RuleBasedStateMachine):
    @initialize(seed=seeds, method=st.sampled_from(METHODS))
    def start(self, seed, method):
        self.frame, (self.method, self.beta) = random_frame(seed, 25, 4), method
        self.system, self.result, self.added = (
            rc.DecisionSystem(self.frame, "y", keep_identifiers=True, scales="ladder"),
            None,
            0,
        )

    def _add_column(self, values):
        self.added += 1
        more = pd.DataFrame({f"new{self.added}": values})
        self.system, self.frame = self.system.add_columns(more), self.frame.join(more)

    def _add_rows(self, more):
        self.system = self.system.add_rows(more.iloc[:, ::-1])
        self.frame = pd.concat([self.frame, more], ignore_index=True)

    @rule(seed=seeds, values=st.sampled_from([1, 2, 5, 40]))
    def add_a_column(self, seed, values):
        self._add_column(np.random.default_rng(seed).integers(0, values, len(self.frame)))

    @rule()
    def add_a_column_that_makes_the_table_consistent(self):
        self._add_column("class " + self.frame.y.astype(str))
        assert rc.measures.dependency(self.system) == 1

    @rule(seed=seeds, novel=st.booleans())
    def add_rows(self, seed, novel):
        rng = np.random.default_rng(seed)
        more = pd.DataFrame({name: rng.choice(column.to_numpy(), 4) for name, column in self.frame.items()})
        if novel:
            name = rng.choice(self.frame.columns)
            more[name] = (
                more[name] + 3 if pd.api.types.is_numeric_dtype(self.frame[name]) else f"novel {seed}"
            )
            more.loc[0, rng.choice(self.system.columns)] = np.nan
        self._add_rows(more)

    @rule(seed=seeds)
    def add_a_row_that_contradicts_an_old_one(self, seed):
        row = self.frame.iloc[[seed % len(self.frame)]]
        self._add_rows(row.assign(y=row.y + 1))
        assert rc.measures.dependency(self.system) < 1

    @precondition(lambda self: len(self.system.columns) > 1)
    @rule(seed=seeds, kept=st.booleans())
    def drop_a_column(self, seed, kept):
        names = (kept and self.result and self.result.columns) or self.system.columns
        name = names[seed % len(names)]
        self.system, self.frame = self.system.drop_columns(name), self.frame.drop(columns=name)

    @invariant()
    def the_update_is_a_reduct_at_optimal_scales(self):
        twin = twin_of(self.system, self.frame, self.method, self.beta)
        if twin.degenerate:
            self.result = None
            return
        options = {"start": self.result} if self.result else {"method": self.method, "beta": self.beta}
        old, self.result = self.result, rc.reduce(self.system, **options)
        scales = scales_of(self.system, self.result)
        assert twin.is_optimal_reduct(scales)
        assert positions(self.system, self.result.core) == twin.core()
        assert self.result.score == pytest.approx(float(twin.score(scales)), abs=1e-12)
        for name, column in zip(self.result.columns, scales, strict=True):
            assert twin.is_witness(scales, column, self.result.witnesses[name])
        if old and set(old.columns) <= set(self.system.columns):
            before = scales_of(self.system, old)
            if all(scale <= twin.finest()[c] for c, scale in before.items()) and twin.is_optimal_reduct(
                before
            ):
                assert list(scales.items()) == list(before.items())


TestChangingTable = pytest.mark.slow(ChangingTable.TestCase)
TestChangingTable.settings = settings(settings.default, max_examples=80, stateful_step_count=8)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
@pytest.mark.parametrize("distinct", [90, 14])
def test_what_a_system_inherits_changes_no_answer(method, beta, distinct, monkeypatch):
    """Tables that are large beside their additions, so that proofs and equal rows are handed on."""
    monkeypatch.setattr("roughcut.updating.granules._FEW_ROWS", 0)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 4, (distinct, 9))[rng.integers(0, distinct, 160)]
        noisy = rng.random(160) < seed % 2 * distinct / 900
        y = (X[:, :2].sum(axis=1) + X[:, 8] * (np.arange(160) > 130 + 2000 // distinct**2) + noisy) % 2
        system = rc.DecisionSystem(X[:100, :7], y[:100], scales="ladder")
        result = rc.reduce(system, method=method, beta=beta)
        for rows, columns in [(104, 7), (104, 8), (120, 8), (140, 8), (140, 9), (160, 9)]:
            if rows > system.rows:
                system = system.add_rows(X[system.rows : rows, :columns], y[system.rows : rows])
            else:
                system = system.add_columns(X[:rows, columns - 1])
            result = rc.reduce(system, start=result)
            frame = pd.DataFrame(X[:rows, :columns], columns=system.columns).assign(y=y[:rows])
            twin = twin_of(system, frame, method, beta)
            assert twin.is_optimal_reduct(scales_of(system, result))
            assert positions(system, result.core) == twin.core()
            assert result.undecided == rc.reduce(frame, keep_identifiers=True, effort=0).undecided
            assert result.full_score == pytest.approx(float(twin.score(twin.finest())), abs=1e-12)


@pytest.mark.slow
def test_the_old_system_stays_valid():
    X, y = synthetic(500, 12)
    system = rc.DecisionSystem(X[:400, :9], y[:400])
    before = answer(rc.reduce(system))
    grown = system.add_columns(X[:400, 9:]).add_rows(X[400:], y[400:])
    system.drop_columns("x0").add_columns(X[:400, 0])
    assert answer(rc.reduce(system)) == before
    assert rc.reduce(grown).columns == rc.reduce(X, y).columns


def test_ladders_stay_while_they_fit():
    rng = np.random.default_rng(0)

    def rows(count, year, flag):
        days = pd.Timestamp(year, 1, 1) + pd.to_timedelta(rng.integers(0, 365, count), "D")
        return pd.DataFrame(
            {"size": rng.random(count), "day": days, "flag": flag, "y": rng.integers(0, 2, count)}
        )

    system = rc.DecisionSystem(rows(1000, 2020, 0))
    same = system.add_rows(rows(200, 2020, 0))
    assert all(same.ladder(name) == system.ladder(name) for name in system.columns)
    later = same.add_rows(rows(400, 2021, 1))
    assert later.ladder("size") == system.ladder("size")
    assert later.ladder("flag")[-1].cuts == [1]
    assert sum(cut.year == 2021 for cut in later.ladder("day")[-1].cuts) >= 3


def test_a_start_is_never_trusted():
    X, y = synthetic(300, 12)
    other, _ = synthetic(120, 12, seed=1)
    system = rc.DecisionSystem(other, y[:120], scales="ladder")
    result = rc.reduce(system, start=rc.reduce(X, y))
    twin = twin_of(system, pd.DataFrame(other, columns=system.columns).assign(y=y[:120]))
    assert twin.is_optimal_reduct(scales_of(system, result))


def test_a_model_lends_its_options_and_its_cuts(tmp_path):
    frame = pd.DataFrame({"note": 0, "a": [10, 20, 60, 70], "b": [0, 1, 0, 1], "y": [0, 0, 1, 1]})
    rc.reduce(frame, "y", method="vppe", beta=0.8, ignore="note", scales="ladder").save(
        tmp_path / "model.json"
    )
    start = rc.load(tmp_path / "model.json")
    grown = (
        pd.concat([frame, frame.assign(a=[21, 22, 23, 80], y=[0, 0, 0, 1])]).drop(columns="note").assign(c=5)
    )
    kept, freed = rc.reduce(grown, start=start), rc.reduce(grown, start=start, relearn=True)
    assert (kept.method, kept.options.beta, kept.target) == ("vppe", 0.8, "y")
    assert (kept.scales["a"].cuts, kept.changes.rescaled) == ([40], {})
    assert freed.options == kept.options and freed.ladders["a"] != kept.ladders["a"]

    changes = rc.reduce(frame.assign(a=10, y=frame.b), start=start).changes
    assert (changes.added, changes.removed) == (["b"], ["a"])


def test_bad_changes():
    system = rc.DecisionSystem(pd.DataFrame({"a": [1, 2], "b": [3, 4], "y": [0, 1]}))
    for change, message in [
        (lambda: system.add_columns(pd.DataFrame({"a": [1, 2]})), "already has a column named 'a'"),
        (lambda: system.add_columns(pd.DataFrame({"c": [1]})), "2 rows"),
        (lambda: system.add_rows(pd.DataFrame({"a": [1], "y": [0]})), "no column 'b'"),
        (lambda: system.add_rows(pd.DataFrame({"a": [1], "b": [1]})), "need their classes"),
        (
            lambda: system.add_rows(pd.DataFrame({"a": ["one"], "b": [1], "y": [0]})),
            "'a' should hold numbers",
        ),
        (lambda: system.drop_columns("y"), "cannot be dropped"),
        (lambda: system.drop_columns(["a", "b"]), "every column"),
    ]:
        with pytest.raises(rc.RoughcutError, match=message):
            change()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_the_core_of_a_grown_system_is_that_of_a_fresh_one(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (150, 7))[rng.integers(0, 150, 200)]
    X[:3] = np.arange(3)[:, np.newaxis]
    y = (X[:, :2].sum(axis=1) + (rng.random(200) < seed % 3 / 20)) % 2
    method, beta = METHODS[seed % len(METHODS)]
    options = {"method": method, "beta": beta, "effort": 0}
    system = rc.DecisionSystem(X[:100], y[:100])
    for rows in (101, 120, 200):
        rc.reduce(system, **options)
        system = system.add_rows(X[system.rows : rows], y[system.rows : rows])
        result, fresh = rc.reduce(system, **options), rc.reduce(X[:rows], y[:rows], **options)
        for name in ("core", "order", "columns", "score", "undecided"):
            assert getattr(result, name) == getattr(fresh, name)


@pytest.mark.parametrize("declared", [True, False])
def test_a_listed_value_gets_a_bin_when_its_first_row_arrives(declared):
    order = ["lo", "mid", "hi"]
    frame = pd.DataFrame({"o": ["lo", "lo", "mid", "hi"], "y": [*"ppqr"]})
    frame = frame if declared else frame.assign(o=pd.Categorical(frame.o, order, ordered=True))
    options = {"ordinal": {"o": order}} if declared else {}
    system = rc.DecisionSystem(frame[:1], **options)
    for rows in (2, 3, 4):
        system = system.add_rows(frame[rows - 1 : rows])
        assert system.ladder("o") == rc.DecisionSystem(frame[:rows], **options).ladder("o")


def test_an_update_of_a_consistent_system_does_not_look_for_twins_among_the_old_rows():
    X, y = synthetic(5_050, 40)
    system = rc.DecisionSystem(X[:5_000], y[:5_000], scales="ladder")
    start = rc.reduce(system)
    grown = system.add_rows(X[5_000:], y[5_000:])
    assert rc.reduce(grown, start=start).exact
    assert grown.table.granules.known_twins is None
