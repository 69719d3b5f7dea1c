"""What the exported model would call a song, by West and Lamere's ways from support to labels (their section 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from segue.analysis.decode import decode
from segue.analysis.features import analyse
from segue.analysis.linear import Doubles
from segue.analysis.model import Model
from segue.library import Library
from segue.song import Song
from segue_tools.catalogue.store import Catalogue
from segue_tools.home import synced_into
from segue_tools.labels.folds import Discriminant, membership
from segue_tools.labels.sets import Classes, label_set, load_choices, tagged_songs

_EXAMPLES = 1000  # tagged songs, at most, that thresholds and templates are made from


@dataclass(frozen=True)
class SchemeLabels:
    """One song's labels by each scheme. The templates' are "" where there are no tagged songs to make them from."""

    highest_peak: str
    above_thresholds: tuple[str, ...]
    template_euclidean: str
    template_mahalanobis: str


@dataclass(frozen=True, eq=False)
class Schemes:
    classes: Sequence[str]  # the model's, in the order of its degrees of support
    thresholds: Doubles
    template_classes: Sequence[str]  # the examples', which need not be the model's
    templates: Discriminant | None  # its means are the decision templates

    @classmethod
    def fit(cls, classes: Sequence[str], support: Doubles, labels: Classes) -> Self:
        """Fit the schemes from the degrees of support, by song and class, of songs whose labels are known."""
        names, member = membership(labels)
        # With no example to go by, a class must have half as much support again as an even share.
        thresholds = np.full(len(classes), 1.5 / len(classes))
        for column, name in enumerate(classes):
            if name in names:
                thresholds[column] = _best_threshold(support[:, column], member[:, names.index(name)])
        return cls(classes, thresholds, names, Discriminant.fit(support, member) if len(names) > 1 else None)

    def verdict(self, support: Doubles) -> SchemeLabels:
        order = np.argsort(-support)
        above = tuple(self.classes[column] for column in order if support[column] >= self.thresholds[column])
        if self.templates is None:
            return SchemeLabels(self.classes[order[0]], above, "", "")
        euclidean = int(cdist(support[None], self.templates.means).argmin())
        mahalanobis = int(self.templates.scores(support[None]).argmax())
        return SchemeLabels(
            self.classes[order[0]], above, self.template_classes[euclidean], self.template_classes[mahalanobis]
        )


def _best_threshold(support: Doubles, member: NDArray[np.bool_]) -> float:
    """Find the threshold, halfway between two examples, at which precision and recall balance best (by F1)."""
    order = np.argsort(-support)
    f1 = np.cumsum(member[order]) / (np.arange(1, len(order) + 1) + member.sum())
    last = int(f1.argmax())
    return float(support[order[last : last + 2]].mean())


@dataclass(frozen=True)
class Classification:
    """What one of the model's classifiers makes of a song."""

    label_set: str
    tagged: tuple[str, ...]
    support: dict[str, float]  # by class, highest first; sums to 1
    thresholds: dict[str, float]
    verdict: SchemeLabels


def classify(library: Library, song: Song) -> list[Classification]:
    """Classify a song by each label set of the exported model.

    A library synced elsewhere has no examples on this desktop.
    """
    synced = synced_into(Path(library.folder))
    catalogue = Catalogue(synced.music if synced else Path(library.music))
    model = Model.from_bytes(library.model_bytes())
    songs, choices = tagged_songs(catalogue), load_choices(catalogue.state)
    row = catalogue.row_of(song.id)
    if row is None:
        features = analyse(decode(Path(library.music, song.file), song.start, song.end), model.network)[None]
    else:
        features = catalogue.read([row])
    found = []
    for name in model.label_sets:
        labels = label_set(songs, choices, name)
        others = np.flatnonzero([bool(each) and other != row for other, each in enumerate(labels)])
        examples = np.sort(np.random.default_rng(0).permutation(others)[:_EXAMPLES])
        classes, support = model.likelihoods(features, name)
        schemes = Schemes.fit(
            classes, model.likelihoods(catalogue.read(examples), name)[1], [labels[example] for example in examples]
        )
        order = np.argsort(-support[0])
        found.append(
            Classification(
                label_set=name,
                tagged=() if row is None else labels[row],
                support={classes[column]: float(support[0, column]) for column in order},
                thresholds={classes[column]: float(schemes.thresholds[column]) for column in order},
                verdict=schemes.verdict(support[0]),
            )
        )
    return found
