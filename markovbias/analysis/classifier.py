"""Classifying sequences by which class's model finds them likeliest."""

from collections.abc import Iterable, Iterator
from functools import partial
from operator import length_hint
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.containers import read_labels, read_weights
from ..data.sequences import Sequences, read_many
from ..models.base import Learner, Model, repeated
from ..models.estimator import Estimator
from ..models.vlmm import VLMM
from ..runtime.arrays import Array
from ..runtime.blocks import reporting
from ..runtime.errors import require
from ..runtime.storage import Record, Storable, checked_floats
from ..runtime.workers import Client, map_on
from .strands import on_either_strand

_SCORES_PER_BATCH = 2**18  # sequences times classes


class SequenceClassifier(Estimator, Storable, kind="classifier"):
    """One model for each class, over one shared alphabet. Each item of `X` is a sequence.

    With `alphabet=mb.DNA` in the model, a sequence is as likely to come from either strand.

    Args:
        model: An unfitted model to copy for each class; `VLMM()` by default.
        priors: "frequency" for each class's share of the items, "uniform", or a probability for each sorted class.
    """

    _estimator_type = "classifier"  # how scikit-learn before 1.6 knows to stratify its folds

    def __init__(
        self, model: Learner | None = None, *, priors: Literal["frequency", "uniform"] | ArrayLike = "frequency"
    ) -> None:
        self.model = model
        self.priors = priors

    def fit(self, X: Iterable[Any], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Sets `classes_`, `class_priors_` and `models_`."""
        template = VLMM() if self.model is None else self.model
        require(isinstance(template, Learner), f"model must be a model such as VLMM(), not {template!r}")
        alphabet, sequences = template.encode_training(X, many=True)
        labels = read_labels(y, len(sequences))
        items = np.arange(len(labels)) if sample_weight is None else repeated(sample_weight, len(labels))
        classes, which = np.unique(labels[items], return_inverse=True)

        named = {"frequency": np.bincount(which) / len(which), "uniform": np.full(len(classes), 1 / len(classes))}
        priors = np.array(named.get(self.priors, np.nan) if isinstance(self.priors, str) else self.priors, np.float64)
        require(
            priors.shape == classes.shape and np.all(priors >= 0) and abs(priors.sum() - 1) < 1e-6,
            f'priors must be "frequency", "uniform", or {len(classes)} probabilities that sum to one',
        )
        models = []
        for number, label in enumerate(classes.tolist()):
            members = sequences.take(items[which == number])
            require(members.codes.max() >= 0, f"the class {label!r} has only empty sequences")
            models.append(template.fitted_copy(alphabet, members))
        self.classes_, self.class_priors_, self.models_ = classes, priors, models
        return self

    def predict_log_proba(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """A row for each sequence, in the order of `classes_`. One that no class can explain gets the priors.

        A Dask `client`, or a scheduler's address, shares the sequences out.
        """
        return np.concatenate(list(self._log_posterior_blocks([X], client, length_hint(X))))

    def predict_proba(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """The exponential of `predict_log_proba`."""
        return np.asarray(np.exp(self.predict_log_proba(X, client=client)))

    def predict(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """The likeliest class of each sequence."""
        return np.concatenate([classes for classes, _ in self._likeliest([X], client, length_hint(X))])

    def predict_stream(self, blocks: Iterable[Any], *, client: Client = None) -> Iterator[tuple[Array, Array]]:
        """Classify lists of sequences as they come, in bounded memory. Yields classes and their probabilities."""
        return self._likeliest(blocks, client, 0)

    def _likeliest(self, blocks: Iterable[Any], client: Client, total: int) -> Iterator[tuple[Array, Array]]:
        for rows in self._log_posterior_blocks(blocks, client, total):
            yield self.classes_[rows.argmax(axis=1)], np.exp(rows.max(axis=1))

    def score(
        self, X: Iterable[Any], y: ArrayLike, sample_weight: ArrayLike | None = None, *, client: Client = None
    ) -> float:
        """The share of sequences that are classified correctly."""
        predicted = self.predict(X, client=client)
        labels = read_labels(y, len(predicted))
        require(
            (labels.dtype.kind == "U") == (predicted.dtype.kind == "U"),
            f"the labels are like {labels.tolist()[0]!r}, but the classes are like {predicted.tolist()[0]!r}",
        )
        weights = None if sample_weight is None else read_weights(sample_weight, len(labels))
        return float(np.average(predicted == labels, weights=weights))

    def _log_posterior_blocks(self, blocks: Iterable[Any], client: Client, total: int) -> Iterator[Array]:
        first, most = self.models_[0], max(_SCORES_PER_BATCH // len(self.models_), 1)

        def batches() -> Iterator[Sequences]:
            for block in blocks:
                symbols = read_many(block, first.alphabet_.unit)
                require(symbols.many, "there are no sequences")
                yield from first.alphabet_.encode(symbols, n_jobs=first.n_jobs).batches(most)

        models = [model.frozen() for model in self.models_]
        work = partial(_log_posteriors, models, self.class_priors_, first.n_jobs if client is None else 1)
        with reporting(first.progress, total or None, "classifying") as advance:
            for rows in map_on(client, work, batches(), first.n_jobs):
                yield rows
                advance(len(rows))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags

    def to_record(self) -> Record:
        given = self.priors if isinstance(self.priors, str) else np.asarray(self.priors).tolist()
        return {
            "classes": self.classes_.tolist(),
            "priors": given,
            "class_priors": self.class_priors_,
            "models": self.models_,
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        models, classes = record["models"], np.array(record["classes"])
        require(
            all(isinstance(model, Learner) and model.alphabet_ == models[0].alphabet_ for model in models),
            "the models differ",
        )
        require(
            classes.shape == (len(models),) and checked_floats(record, "class_priors", classes.shape).min() >= 0,
            "the classes are wrong",
        )
        classifier = cls(models[0].unfitted_copy(), priors=record["priors"])
        classifier.classes_, classifier.class_priors_, classifier.models_ = classes, record["class_priors"], models
        return classifier


def _log_posteriors(models: list[Model], priors: Array, n_jobs: int | None, sequences: Sequences) -> Array:
    with np.errstate(divide="ignore"):
        log_priors = np.log(priors)[:, None]
    joint = on_either_strand(models, sequences, n_jobs) + log_priors
    joint = np.where(joint.max(axis=0) > -np.inf, joint, log_priors)
    joint -= joint.max(axis=0)
    return np.asarray((joint - np.log(np.exp(joint).sum(axis=0))).T)
