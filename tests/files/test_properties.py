"""Random tables in random dialects, and random damage."""

import csv
import gzip
import io
import random
from contextlib import suppress
from datetime import date, timedelta

import pytest

from roughcut.errors import RoughcutError

WORDS = ["red", "dark blue", "a,b", "x;y", 'say "hi"', "it's", "two\nlines", "Größe", "été", "p|q", "None"]
MAKERS = [
    lambda rng: rng.randint(-(10**12), 10**12),
    lambda rng: rng.randint(0, 3),
    lambda rng: rng.randint(-9999, 9999) + rng.choice([0.5, 0.25]),
    lambda rng: rng.choice(WORDS),
    lambda rng: f"{rng.randint(0, 99):04}",
    lambda rng: date(2020, 1, 13) + timedelta(rng.randint(0, 15)),
]
SEEDS = [
    b'Title\n\n,a,b,c\n0,1.5,"x,y",01/02/2024\n1,NA,Yes,13/02/2024 1:05 PM\n2,3%,yes,?\nTotal,4,,\n',
    b"sep=;\na;b\n1.234,5;007\n(2,5);true\n",
    b"1 2  3\n4\t5 'a b'\n",
    b"a\tb\nc\td\n\tclass\n1\tx\n",
    b"@relation r\n@attribute a real\n@attribute b {x,'y z'}\n@attribute c date 'yyyy-MM'\n@outputs b\n"
    b"@data\n1,x,2024-01\n{1 'y z'}\n",
    b"@relation r\n@attribute a {x y}\n@attribute t date 'h:mm a zzz'\n@data\nx,'1:05 PM EST',{1E-4} % c\n",
    b'StartDate,Q1\nStart Date,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
    b'2025-03-01,"1,3"\n2025-03-02,<5\n',
    b"RespondentID,Rank,,Own\n,River,Hill,Response\n1,2,3,Yes.\n2,3,2,yes\n",
    b"\\beginheader\nmissing_value none\na dec, nom\nb numeric\n\\endheader\nx 1\ny none\n",
    b'TABLE t\nATTRIBUTES 2\n"a b" numeric 0\nc symbolic\nOBJECTS 2\n1 x\n2,MISSING\n',
    b'{"a": 1, "b": {"c": "x"}}\n{"a": 2.5, "d": [1]}\n',
]
PIECES = [bytes([byte]) for byte in b"\n\r\t ,;|\"'{}%?-.09e\\#\0\xff"] + [b"\n\n", b"9" * 20, "٣é".encode()]


def damage(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[other : other + 12]])
        data[at : at + rng.choice([0, 0, 1, 9])] = piece
    return bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_a_random_dialect_reads_back(read, seed):
    rng = random.Random(seed)
    makers = [MAKERS[0], *rng.choices(MAKERS, k=rng.randint(1, 5))]
    names = [rng.choice(["größe ", "a, b ", "col"]) + str(at) for at in range(len(makers))]
    rows = [
        tuple(None if at and row and rng.random() < 0.1 else make(rng) for at, make in enumerate(makers))
        for row in range(rng.choice([3, 20, 400]))
    ]
    separator, decimal, gap = rng.choice(",;\t|"), rng.choice(".,"), rng.choice(["", "?"])
    date_format, padding = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"]), rng.choice(["", " "])

    def spell(value):
        if isinstance(value, date):
            return value.strftime(date_format)
        text = gap if value is None else str(value)
        return padding + (text.replace(".", decimal) if isinstance(value, float) else text)

    output = io.StringIO()
    quoting, line_end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(output, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([*rng.choice([[], [["A title"], []]]), names, *(map(spell, row) for row in rows)])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    content = rng.choice([bytes, gzip.compress])(output.getvalue().encode(encoding))
    # Among random digits, one `größe` is too little to tell Windows-1252 by.
    table = read(content, encoding=encoding if encoding == "cp1252" else None)
    assert (table.columns, table.rows()) == (names, rows)


@pytest.mark.slow
def test_damage_ends_in_a_table_or_a_message(read):
    rng = random.Random(0)
    tables = 0
    for _ in range(200):
        with suppress(RoughcutError):
            tables += read(damage(rng, rng.choice(SEEDS)), "t.tab").height > 0
    assert 20 < tables < 180
