"""Van Belle's plots of what the tests say, and what became of it in the bytes."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import PercentFormatter

from segue.analysis.linear import Doubles
from segue.analysis.model import Model, Weights
from segue.errors import SegueError
from segue_tools.catalogue.store import Catalogue, edit_catalogue
from segue_tools.catalogue.values import song_values
from segue_tools.messages import some
from segue_tools.pictures import save_figure
from segue_tools.teach import van_belle
from segue_tools.teach.learners import gather
from segue_tools.teach.lesson import update_lesson, usable_tests, weights_for
from segue_tools.teach.methods import Assessment
from segue_tools.teach.triplets import PAPER_SHAPES, MetricSpace, Triplets
from segue_tools.train.stored import load_model

_LISTENER, _METRIC, _UNTAUGHT = "#1f6fd0", "#d63a2f", "#b4bac6"
_ACROSS = {"rhythm": "place in the bar, band after band", "equalisation": "band", "loudness": "decile, band after band"}


def draw_report(catalogue: Catalogue, path: Path) -> None:
    """Draw the report, in the format that the file's suffix names."""
    with edit_catalogue(catalogue.music) as catalogue:
        if not (tests := list(usable_tests(catalogue).values())):
            raise SegueError("No test has both near and far songs yet. Take one with `segue teach`.")
        model = load_model(catalogue)
        values = song_values(catalogue, model)
        assessment, in_use = update_lesson(catalogue, model).assessment, weights_for(catalogue, model)
        material, sortings = gather(model, values, catalogue.read, tests)
    space, triplets = material.paper, Triplets.of(sortings)
    gaps = space.gaps(triplets.pairs)
    cast, weights = van_belle.votes(gaps, triplets), van_belle.match_statistics(gaps, triplets)
    listener, untaught, metric = (
        (1 + alignment) / 2
        for alignment in (
            van_belle.alignment(cast),
            van_belle.metric_alignment(cast, triplets.margins(gaps.sum(axis=1))),
            van_belle.metric_alignment(cast, triplets.margins(gaps @ weights.astype(np.float32))),
        )
    )

    with matplotlib.rc_context({"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}):
        figure = Figure((15, 15), layout="constrained")
        figure.suptitle(f"{some(len(tests), 'test')}, {some(len(triplets), 'triplet')}\n{assessment}", fontsize=13)
        grid = figure.add_gridspec(4, hspace=0.05)
        rows = [figure.add_subfigure(grid[row]) for row in range(4)]
        _alignments(_row(rows[0], "How often each dimension agrees with the answers"), space, listener, metric)
        matrix, one_row, against = _row(rows[1], "Dependencies between dimensions, and listener against metric")
        _dependencies(matrix, one_row, space, van_belle.dependencies(cast))
        _against(against, listener, untaught, metric)
        _weights(_row(rows[2], "Weights in Van Belle's space, by his statistics (1 is unchanged)"), space, weights)
        bytes_alignment, shares, scores = _row(rows[3], "In the profile's bytes")
        _profile_alignment(bytes_alignment, material.profile, triplets)
        _shares(shares, model, material.profile, in_use)
        _scores(scores, assessment)
        save_figure(figure, path)


def _row(row: SubFigure, title: str) -> list[Axes]:
    row.suptitle(title, x=0.01, ha="left", fontweight="bold")
    return list(row.subplots(1, 3))


def _alignments(row: list[Axes], space: MetricSpace, listener: Doubles, metric: Doubles) -> None:
    groups = space.by_group()
    for axes, (name, across) in zip(row, _ACROSS.items(), strict=True):
        axes.axhline(0.5, color=_UNTAUGHT, linewidth=1)
        axes.plot(listener[groups[name]], color=_LISTENER, linewidth=1.2, label="listener")
        axes.plot(metric[groups[name]], color=_METRIC, linewidth=0.8, label="trained metric")
        axes.set(title=name.capitalize(), xlabel=across)
        axes.sharey(row[0])
    row[0].set_ylabel("alignment h")
    row[0].legend(title=f"tempo alone: {listener[groups['log_tempo']][0]:.2f}", ncols=2)


def _dependencies(matrix: Axes, one_row: Axes, space: MetricSpace, dependencies: Doubles) -> None:
    image = matrix.imshow(dependencies, cmap="RdBu_r", vmin=-0.6, vmax=0.6)
    matrix.figure.colorbar(image, ax=matrix, extend="both")
    groups = space.by_group()
    middles = [groups[name].mean() for name in _ACROSS]
    matrix.set_yticks(middles, list(_ACROSS))
    matrix.set(title="Dependency matrix", xticks=[])
    lowest_band = groups["rhythm"][: PAPER_SHAPES["rhythm"][1]]
    one_row.plot(dependencies[lowest_band[len(lowest_band) // 4], lowest_band], color=_METRIC)
    one_row.set(title="The bass on beat two, against its bar", xlabel="place in the bar")


def _against(axes: Axes, listener: Doubles, untaught: Doubles, metric: Doubles) -> None:
    axes.axline((0.5, 0.5), slope=1, color="black", linewidth=0.6)
    axes.scatter(listener, untaught, s=6, color=_UNTAUGHT, label="before training")
    axes.scatter(listener, metric, s=6, color=_METRIC, label="after")
    axes.set(title="On the line, the statistics match", xlabel="listener's alignment", ylabel="metric's alignment")
    axes.legend(markerscale=2)


def _weights(row: list[Axes], space: MetricSpace, weights: Doubles) -> None:
    groups = space.by_group()
    reach = max(float(np.exp(np.quantile(np.abs(np.log(weights)), 0.98))), 1.5)
    for axes, name in zip(row, _ACROSS, strict=True):
        picture = weights[groups[name]].reshape(PAPER_SHAPES[name])
        if picture.ndim == 1:
            axes.bar(range(len(picture)), picture, color=_LISTENER)
            axes.set(title=f"Equalisation (tempo: {weights[groups['log_tempo']][0]:.2f})", xlabel="band, low to high")
            continue
        image = axes.imshow(picture, origin="lower", aspect="auto", cmap="RdBu_r", norm=LogNorm(1 / reach, reach))
        bar = axes.figure.colorbar(image, ax=axes, ticks=[1 / reach, 1, reach], format="%.2f")
        bar.minorticks_off()
        axes.set(title=name.capitalize(), xlabel=_ACROSS[name].partition(",")[0], ylabel="band, low to high")


def _profile_alignment(axes: Axes, space: MetricSpace, triplets: Triplets) -> None:
    alignment = van_belle.alignment(van_belle.votes(space.gaps(triplets.pairs), triplets)) / 2
    start = 0
    for name, dimensions in space.by_group().items():
        axes.bar(start + np.arange(len(dimensions)), alignment[dimensions], bottom=0.5, label=name)
        start += len(dimensions)
    axes.set(title="Alignment of the 64 values", xlabel="value, group after group")
    axes.margins(y=0.3)
    axes.legend(ncols=4, fontsize=8, loc="upper center")


def _shares(axes: Axes, model: Model, space: MetricSpace, in_use: Weights) -> None:
    names = list(dict.fromkeys([*model.groups, *in_use.groups(model)]))
    for shift, label, colour, weights in (
        (-0.2, "default", _UNTAUGHT, Weights.default(model)),
        (0.2, "in use", _LISTENER, in_use),
    ):
        variance = weights.quantise(space.points).var(axis=0)
        shares = np.bincount([names.index(group) for group in weights.groups(model)], variance, len(names))
        axes.barh(np.arange(len(names)) + shift, shares / (shares.sum() or 1), 0.4, color=colour, label=label)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title("Share of the distance")
    axes.legend()


def _scores(axes: Axes, assessment: Assessment) -> None:
    axes.set_title("Right on held-out tests")
    if not assessment.scores:
        axes.text(0.5, 0.5, "More tests are needed", ha="center")
        axes.set_axis_off()
        return
    scores = {"default": assessment.default, **assessment.scores}
    above_chance = np.array(list(scores.values())) - 0.5
    bars = axes.barh(list(scores), above_chance, left=0.5, color=[_UNTAUGHT] + [_LISTENER] * len(assessment.scores))
    axes.bar_label(bars, [f"{score:.1%}" for score in scores.values()], padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
