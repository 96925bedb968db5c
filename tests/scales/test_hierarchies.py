import pandas as pd
import polars as pl
import pytest

import roughcut as rc

PLACES = [
    ("Lyon", "Rhône", "France"),
    ("Villeurbanne", "Rhône", "France"),
    ("Lille", "Nord", "France"),
    ("Köln", "NRW", "Germany"),
    ("Bonn", "NRW", "Germany"),
]


@pytest.fixture
def towns():
    return pd.DataFrame(PLACES, columns=["city", "region", "country"]).assign(y=[0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("rows", "inside", "expected"),
    [
        (100, 100, "age 4/4, occupation 1/2, education 2/3, marital-status 1/2"),
        (300, 300, "age 4/4, occupation 2/2, education 3/3, sex 1/1, marital-status 1/2, race 1/1"),
        (
            30_162,
            24_978,
            "age 4/4, occupation 2/2, education 3/3, marital-status 2/2, workclass 2/2, race 1/1, sex 1/1, "
            "native-country 2/2",
        ),
    ],
)
def test_the_census_with_its_hierarchies(shared, rows, inside, expected):
    folder = shared / "hierarchies"
    frame = pd.read_csv(folder / "adult.csv", sep=";")[:rows]
    files = {name: folder / f"adult_hierarchy_{name}.csv" for name in frame.columns}
    system = rc.DecisionSystem(frame, hierarchies=files, scales="none")
    result = rc.reduce(system, method="vppe", beta=0.8)
    assert ", ".join(f"{name} {own.scale}/{own.of}" for name, own in result.scales.items()) == expected
    assert rc.measures.positive_region(system, beta=0.8).sum() == inside == rows - result.left_out


def test_a_file_a_frame_and_other_columns_agree(towns, tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("".join(";".join([*row, "*"]) + "\n" for row in PLACES), encoding="utf-8")
    results = [
        *(
            rc.reduce(towns[["city", "y"]], hierarchies={"city": given})
            for given in (path, PLACES, towns.iloc[:, :3])
        ),
        rc.reduce(pl.DataFrame(towns), levels={"city": ["region", "country"]}),
    ]
    for result in results:
        scale = result.scales["city"]
        assert (result.columns, result.dropped, scale.scale, scale.of) == (["city"], [], 2, 3)
        assert {label: set(values) for label, values in scale.groups.items()} == {
            "Rhône": {"Lyon", "Villeurbanne"},
            "Nord": {"Lille"},
            "NRW": {"Köln", "Bonn"},
        }


@pytest.mark.parametrize("ages", [[39, 41, None], [39.0, 41.0, None], ["39", "41", None]])
@pytest.mark.parametrize("listed", [[39, 40, 41], ["39", "40", "41"], ["39.0", "40.0", "41.0"]])
def test_values_match_whatever_their_types(ages, listed):
    if isinstance(ages[0], str) and listed[0] == "39.0":
        listed = [39.0, 40.0, 41.0]
    hierarchy = pd.DataFrame({"age": listed, "decade": ["30s", "40s", "40s"]})
    frame = pd.DataFrame({"age": ages, "y": [0, 1, 2]})
    result = rc.reduce(frame, hierarchies={"age": hierarchy})
    assert result.transform(pd.DataFrame({"age": [40, 39, None]})).age.tolist() == ["40s", "30s", "(missing)"]


def test_nested_cuts():
    frame = pd.DataFrame({"age": [10, 30, 50, 70], "y": [0, 1, 1, 1]})
    scale = rc.reduce(frame, hierarchies={"age": [[40], [20, 40], [20, 40, 60]]}).scales["age"]
    assert (scale.scale, scale.of, scale.cuts) == (2, 3, [20, 40])
    with pytest.raises(rc.RoughcutError, match="'age' do not nest: 40"):
        rc.reduce(frame, hierarchies={"age": [[40], [20, 60]]})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (PLACES[1:], "'city' lacks the value 'Lyon'"),
        ([*PLACES, ("Lyon", "Nord", "France")], "'city', 'Lyon' has two parents"),
        ([*PLACES, ("Essen", "NRW", "France")], "'city', 'NRW' has two parents"),
        ([*PLACES, ("Essen", "NRW")], "'Essen' has an empty level"),
    ],
)
def test_bad_hierarchies(towns, rows, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.reduce(towns, hierarchies={"city": rows})


def test_levels_that_do_not_nest(towns):
    with pytest.raises(rc.RoughcutError, match="'country', 'France' has two parents"):
        rc.reduce(towns, levels={"country": "region"})


def test_new_rows_extend_levels_and_respect_hierarchies(towns):
    grown = rc.DecisionSystem(towns[:3], levels={"city": ["region", "country"]}).add_rows(towns[3:])
    assert [len(scale.groups) for scale in grown.ladder("city")] == [2, 3, 5]
    with pytest.raises(rc.RoughcutError, match="'Lyon' has two parents"):
        grown.add_rows(towns[:1].assign(region="Nord"))
    system = rc.DecisionSystem(towns[:3], hierarchies={"city": PLACES})
    assert rc.reduce(system.add_rows(towns[3:]), keep="city").scales["city"].of == 3
    with pytest.raises(rc.RoughcutError, match="lacks the value 'Rome'"):
        system.add_rows(towns[:1].assign(city="Rome"))
