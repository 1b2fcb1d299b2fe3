"""Plots error against latency from the log of `accuracy.py`. Needs matplotlib."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

LINES = (
    ("diart", "der", "diart", "#888888", "-"),
    ("builtin", "der", "livediar, built-in model", "#d9822b", "-"),
    ("pretrained", "der", "livediar, live", "#1f6fd0", "-"),
    ("pretrained", "final_der", "livediar, after revision", "#1f6fd0", "--"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    rows = sorted(map(json.loads, options.log.read_text().splitlines()), key=lambda row: row["latency"])
    sets = sorted({row["set"] for row in rows})
    figure = Figure(figsize=(4.5 * len(sets), 3.8), layout="constrained")
    for name, axes in zip(sets, figure.subplots(1, len(sets), sharey=True, squeeze=False)[0], strict=True):
        for engine, column, label, colour, style in LINES:
            if own := [(row["latency"], row[column]) for row in rows if (row["set"], row["engine"]) == (name, engine)]:
                axes.plot(*zip(*own, strict=True), style, marker="o", color=colour, label=label)
        axes.set(title=name, xlabel="Latency (s)", ylabel="DER (%)")
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_ylim(bottom=0)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(LINES), frameon=False)
    figure.savefig(options.picture, dpi=110)


if __name__ == "__main__":
    main()
