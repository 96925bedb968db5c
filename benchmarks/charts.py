"""The charts of docs/benchmarks.md, from its tables: uv run --with matplotlib python -m benchmarks.charts"""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = "#1b6ca8", "#e08e45", "#9aa5ad"
UNITS = {"ms": 1e-3, "s": 1, "×": 1}


def table_after(heading):
    """The first table below a heading, as a mapping of column names to cells."""
    text = (DOCS / "benchmarks.md").read_text("utf-8").split(f"# {heading}\n")[1]
    names, _, *rows = (
        line.strip("| ").split(" | ") for line in re.search(r"(^\|.*\n)+", text, re.M)[0].splitlines()
    )
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def draw(file, table, bars, label, line=None):
    """A group of bars for each row. `bars` maps columns to their names in the legend."""
    import matplotlib.pyplot as plt

    names = [name.replace("`", "") for name in next(iter(table.values()))]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, axes = plt.subplots(figsize=(7, 1 + 0.2 * len(names) * len(bars)), layout="constrained")
    height = 0.8 / len(bars)
    for place, (column, name) in enumerate(bars.items()):
        cells = [re.fullmatch(r"([\d.]+) ?(.*)", cell) for cell in table[column]]
        values = [float(cell[1]) * UNITS[cell[2]] for cell in cells]
        rows = [row - 0.4 + height * (place + 0.5) for row in range(len(names))]
        axes.bar_label(
            axes.barh(rows, values, height, label=name, color=COLOURS[place]), table[column], padding=2
        )
    if line:
        axes.axvline(line, color="black", linewidth=0.8)
    axes.set(
        xscale="log", xlabel=label, yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5)
    )
    axes.set_xlim(right=2 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(bars), frameon=False)
    figure.savefig(DOCS / file, metadata={"Date": None, "Creator": None})


def main():
    bars = {"ratio": 'the same job (scales="none")', "by default": "with the search for cuts (the default)"}
    draw(
        "against-peer.svg", table_after("Against scikit-rough"), bars, "times as fast as scikit-rough", line=1
    )
    bars = {"update": "an update", "fresh": "a fresh run"}
    draw("updates.svg", table_after("Updating"), bars, "seconds")


if __name__ == "__main__":
    main()
