"""Training one label set's classifier, and finding out on held-out artists how far to trust it.

Its trees are West and Lamere's: a multiclass LDA and two Gaussians at each node.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from segue.analysis.classifier import LEAF_UNIT, Classifier, Tree, flattened, prefers_second
from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear, softmax

_FOLDS = 3
_RIDGE = 3.0  # against bearings of unit length
_RHYTHM_DEPTH = 5
_VOTE_COST = 0.02  # keeps the votes finite when the classes part perfectly
_DOUBT = 2.0  # standard errors taken off the measured skill
_FULL_SKILL = 0.25  # the share of the labels' variance that a classifier must explain to count in full


_DISCRIMINANTS = 4  # kept at a node
_SHRINKAGE = 0.01  # of the within-class covariance towards its diagonal
_LIDSTONE = 0.02  # added to each class's share of a leaf
_FITTED_VECTORS = 6000  # at most, for choosing one split
_MOST_LEAVES = 128
_LEAF_SONGS = 3  # a leaf holds this many songs' worth of vectors or more, so it cannot stand for one song


@dataclass(frozen=True)
class Examples:
    """Labelled songs, a song a row."""

    features: Features
    bearings: Doubles
    members: Doubles  # each song's share in each class; rows sum to 1
    artists: NDArray[np.intp]  # songs with one number are held out together

    def take(self, rows: NDArray[np.bool_]) -> "Examples":
        return Examples(self.features[rows], self.bearings[rows], self.members[rows], self.artists[rows])


def fit_classifier(classes: tuple[str, ...], examples: Examples) -> Classifier:
    """Train one label set's classifier.

    The three parts learn from all the examples. Their votes, and the trust in them, come from held-out artists.
    """
    classifier = _fit_parts(classes, examples)
    folds = _folds(examples)
    if folds.max() == 0:
        return classifier
    opinions = np.zeros((len(classifier.votes), *examples.members.shape))
    for fold in np.unique(folds):
        held = folds == fold
        parts = _fit_parts(classes, examples.take(~held))
        opinions[:, held] = parts.opinions(examples.features[held], examples.bearings[held])
    votes = _votes(opinions, classifier.prior, examples.members)
    skill = _proven_skill(softmax(np.tensordot(votes, opinions, 1) + classifier.prior), examples)
    return replace(
        classifier, votes=votes.astype(np.float32), trust=float(np.float32(np.clip(skill / _FULL_SKILL, 0, 1)))
    )


def _fit_parts(classes: tuple[str, ...], examples: Examples) -> Classifier:
    features, members = examples.features, examples.members
    middle = examples.bearings.mean(axis=0)
    centred = examples.bearings - middle
    matrix = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(len(middle)), centred.T @ members)
    return Classifier(
        classes,
        timbre_tree=quantised(grow(features["segments"], features["segment_count"], members)),
        rhythm_tree=quantised(grow(features["windows"], None, members, depth=_RHYTHM_DEPTH)),
        linear=Linear.of(matrix, -middle @ matrix),
        votes=np.array([1, 0, 0], np.float32),  # West and Lamere's tree alone, until the others have been tried
        prior=np.log((members.sum(axis=0) + 1) / (len(members) + len(classes))).astype(np.float32),
        trust=0.0,
    )


def _folds(examples: Examples) -> NDArray[np.intp]:
    """Deal the artists into folds class by class, so that every fold has its share of each."""
    _, first_song, artist = np.unique(examples.artists, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(0).random(len(first_song)), examples.members[first_song].argmax(axis=1)))
    return np.asarray(np.argsort(order)[artist] % _FOLDS)


def _votes(opinions: Doubles, prior: NDArray[np.float32], members: Doubles) -> Doubles:
    """Find the weights, none negative, under which the pooled opinions fit the labels best."""

    def cost(votes: Doubles) -> tuple[float, Doubles]:
        logs = special.log_softmax(np.tensordot(votes, opinions, 1) + prior, axis=1)
        slope = np.tensordot(opinions, np.exp(logs) - members, 2)
        return _VOTE_COST * votes @ votes - np.sum(members * logs), 2 * _VOTE_COST * votes + slope

    return np.asarray(optimize.minimize(cost, np.ones(len(opinions)), jac=True, bounds=[(0, None)] * len(opinions)).x)


def _proven_skill(support: Doubles, examples: Examples) -> float:
    """Measure the share of the labels' variance that held-out support explains, less what luck could give."""
    members = examples.members
    guessing = np.square(members - members.mean(axis=0)).sum(axis=1)
    artist = np.unique(examples.artists, return_inverse=True)[1]
    gains = np.bincount(artist, guessing - np.square(members - support).sum(axis=1))
    stakes = np.bincount(artist, guessing)
    total = stakes.sum() + 1e-9
    skill = gains.sum() / total
    return float(skill - _DOUBT * np.linalg.norm(gains - skill * stakes) / total)


@dataclass(frozen=True)
class _Split:
    axes: Doubles
    means: Doubles
    variances: Doubles


def grow(vectors: NDArray[np.int8], counts: NDArray[np.integer] | None, members: Doubles, *, depth: int = 10) -> Tree:
    """Grow a tree in floating point, from each song's first `counts` vectors and its share in each class."""
    songs, points = flattened(vectors, counts)
    # Dividing by the prior makes every class weigh the same, however many vectors it has.
    shares = members / np.maximum(np.bincount(songs, minlength=len(members)) @ members, 1e-9)
    smallest = len(points) * max(_LEAF_SONGS / len(vectors), 1 / _MOST_LEAVES)
    splits: list[_Split] = []
    leaves: list[Doubles] = []
    links: list[int] = []  # in the order visited: a split's number, or the complement of a leaf's
    waiting = deque([(np.arange(len(points)), 0)])
    while waiting:
        rows, level = waiting.popleft()
        if level < depth and len(rows) >= 2 * smallest:
            fitted = rows[:: -(-len(rows) // _FITTED_VECTORS)]
            split = _best_split(points[fitted].astype(np.float64), shares[songs[fitted]])
            second = prefers_second(split.axes.T @ points[rows].T, split.means, split.variances)
            if smallest <= second.sum() <= len(rows) - smallest:
                links.append(len(splits))
                splits.append(split)
                waiting += [(rows[~second], level + 1), (rows[second], level + 1)]
                continue
        links.append(~len(leaves))
        leaves.append(_log_likelihoods(np.bincount(songs[rows], minlength=len(shares)) @ shares))
    children = [link if link >= 0 else len(splits) + ~link for link in links[1:]]
    kept = min(_DISCRIMINANTS, members.shape[1] - 1)
    return Tree(
        children=np.array(children, np.int16).reshape(-1, 2),
        axes=np.array([split.axes for split in splits]).reshape(-1, vectors.shape[2], kept),
        means=np.array([split.means for split in splits], np.float32).reshape(-1, 2, kept),
        variances=np.array([split.variances for split in splits], np.float32).reshape(-1, 2, kept),
        leaves=LEAF_UNIT * np.array(leaves),
    )


def quantised(tree: Tree) -> Tree:
    """Return the same tree with bytes for discriminants and 16 bits for likelihoods."""
    return replace(tree, axes=np.rint(tree.axes).astype(np.int8), leaves=np.rint(tree.leaves).astype(np.int16))


def _log_likelihoods(mass: Doubles) -> Doubles:
    smoothed = mass / mass.sum() + _LIDSTONE
    return np.asarray(np.log(smoothed / smoothed.sum()))


def _best_split(points: Doubles, shares: Doubles) -> _Split:
    """Choose, of the ways to part the classes in two along a discriminant, the one whose Gaussians part them best."""
    mass = shares.sum(axis=0) + 1e-12
    axes = _discriminants(points, shares, mass)
    projected = points @ axes
    sums, squares = shares.T @ projected, shares.T @ np.square(projected)
    ranks = np.argsort(np.argsort(sums / mass[:, None], axis=0), axis=0)
    second = (ranks.T[:2, None, :] >= np.arange(1, len(mass))[:, None]).reshape(-1, len(mass))
    sides = np.stack([~second, second], axis=1).astype(np.float64)  # candidate, side, class
    means = sides @ sums / (sides @ mass)[..., None]
    variances = np.maximum(sides @ squares / (sides @ mass)[..., None] - np.square(means), 0)
    variances += 0.01 * projected.var(axis=0) + 1
    # Every candidate's `prefers_second` at once, as a quadratic in the projected points.
    terms = np.concatenate([1 / variances, -2 * means / variances], axis=2)
    constants = (np.square(means) / variances + np.log(variances)).sum(axis=2)
    lead = (terms[:, 0] - terms[:, 1]) @ np.hstack([np.square(projected), projected]).T
    sent = (lead > np.diff(constants)) @ shares
    kept = mass - sent
    # Twoing favours halves over peeling off one class at a time, so ten classes do not need ten levels.
    sent_mass, kept_mass = sent.sum(axis=1, keepdims=True), kept.sum(axis=1, keepdims=True)
    unlikeness = np.abs(sent * kept_mass - kept * sent_mass).sum(axis=1)
    best = np.argmax(np.square(unlikeness) / (sent_mass * kept_mass + 1e-6).ravel())
    return _Split(axes, means[best], variances[best])


def _discriminants(points: Doubles, shares: Doubles, mass: Doubles) -> Doubles:
    """Find Fisher's directions, best first, each scaled so that its largest term is 127."""
    weight = shares.sum(axis=1)
    centred = points - weight @ points / weight.sum()
    centres = shares.T @ centred / np.sqrt(mass)[:, None]
    weighted = centred * np.sqrt(weight)[:, None]
    within = weighted.T @ weighted - centres.T @ centres
    within += np.diag(_SHRINKAGE * np.diag(within) + 0.1 * weight.sum())
    directions = np.linalg.solve(within, centres.T)
    mixtures = np.linalg.eigh(centres @ directions).eigenvectors[:, ::-1]
    axes = directions @ mixtures[:, : min(_DISCRIMINANTS, len(mass) - 1)]
    return np.asarray(127 * axes / np.maximum(np.abs(axes).max(axis=0), 1e-30))
