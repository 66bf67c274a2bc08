"""Classifying sequences by which class's model finds them likeliest."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.alphabet import DNA
from ..data.sequences import Sequences, Unit, tokens_of
from ..models.base import Learner, Model, repeated
from ..models.estimator import Estimator
from ..models.vlmm import VLMM
from ..runtime.arrays import Array
from ..runtime.blocks import reporting
from ..runtime.errors import require
from ..runtime.storage import Record, Storable, checked_floats
from ..runtime.workers import Client, map_on


class SequenceClassifier(Estimator, Storable, kind="classifier"):
    """One model for each class, over one shared alphabet. Each item of `X` is a sequence.

    With `alphabet=mb.DNA` in the model, a sequence is as likely to come from either strand.

    Args:
        model: An unfitted model to copy for each class; `VLMM()` by default.
        priors: "frequency" for each class's share of the items, "uniform", or a probability for each sorted class.
    """

    def __init__(
        self, model: Learner | None = None, *, priors: Literal["frequency", "uniform"] | ArrayLike = "frequency"
    ) -> None:
        self.model = model
        self.priors = priors

    def fit(self, X: Iterable[Any], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Sets `classes_`, `class_priors_` and `models_`."""
        template = VLMM() if self.model is None else self.model
        require(isinstance(template, Learner), f"model must be a model such as VLMM(), not {template!r}")
        unit = template.unit or getattr(template.alphabet, "unit", None)
        alphabet, sequences = template._encode(*_items(X, unit))
        labels = np.asarray(y)
        require(
            labels.shape == (len(sequences),),
            f"there are {len(sequences):,} sequences, but labels of shape {labels.shape}",
        )
        require(not any(label is None or label != label for label in labels.tolist()), "a label is missing")
        items = np.arange(len(labels)) if sample_weight is None else repeated(sample_weight, len(labels))
        classes, which = np.unique(labels[items], return_inverse=True)
        require(len(classes), "every weight is zero")

        named = {"frequency": np.bincount(which) / len(which), "uniform": np.full(len(classes), 1 / len(classes))}
        priors = np.asarray(named.get(self.priors, np.nan) if isinstance(self.priors, str) else self.priors, np.float64)
        require(
            priors.shape == classes.shape and np.all(priors >= 0) and abs(priors.sum() - 1) < 1e-6,
            f'priors must be "frequency", "uniform", or {len(classes)} probabilities that sum to one',
        )
        models = []
        for number, label in enumerate(classes.tolist()):
            members = sequences.take(items[which == number])
            require(members.codes.max() >= 0, f"the class {label!r} has only empty sequences")
            models.append(template._fitted_copy(alphabet, members))
        self.classes_, self.class_priors_, self.models_ = classes, priors, models
        return self

    def predict_log_proba(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """A row for each sequence, in the order of `classes_`. One that no class can explain gets the priors.

        A Dask `client`, or a scheduler's address, shares the sequences out.
        """
        first = self.models_[0]
        batches = list(first.alphabet_.encode(_items(X, first.alphabet_.unit)[0], n_jobs=first.n_jobs).batches())
        models, rows = [model._frozen() for model in self.models_], []
        work = partial(_log_posteriors, models, self.class_priors_, first.n_jobs if client is None else 1)
        with reporting(first.progress, sum(map(len, batches)), "classifying") as advance:
            for of_batch in map_on(client, work, batches, first.n_jobs):
                rows.append(of_batch)
                advance(len(of_batch))
        return np.concatenate(rows)

    def predict_proba(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """The exponential of `predict_log_proba`."""
        return np.asarray(np.exp(self.predict_log_proba(X, client=client)))

    def predict(self, X: Iterable[Any], *, client: Client = None) -> Array:
        """The likeliest class of each sequence."""
        return np.asarray(self.classes_[self.predict_log_proba(X, client=client).argmax(axis=1)])

    def score(self, X: Iterable[Any], y: ArrayLike, *, client: Client = None) -> float:
        """The share of sequences that are classified correctly."""
        return float(np.mean(self.predict(X, client=client) == np.asarray(y)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags

    def _to_record(self) -> Record:
        given = self.priors if isinstance(self.priors, str) else np.asarray(self.priors).tolist()
        return {
            "classes": self.classes_.tolist(),
            "priors": given,
            "class_priors": self.class_priors_,
            "models": self.models_,
        }

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        models, classes = record["models"], np.array(record["classes"])
        require(
            all(isinstance(model, Learner) and model.alphabet_ == models[0].alphabet_ for model in models),
            "the models differ",
        )
        require(
            classes.shape == (len(models),) and checked_floats(record, "class_priors", classes.shape).min() >= 0,
            "the classes are wrong",
        )
        classifier = cls(models[0]._unfitted_copy(), priors=record["priors"])
        classifier.classes_, classifier.class_priors_, classifier.models_ = classes, record["class_priors"], models
        return classifier


def _log_posteriors(models: list[Model], priors: Array, n_jobs: int | None, sequences: Sequences) -> Array:
    alphabet, strands = models[0].alphabet_, [sequences]
    if (alphabet.plain_symbols, alphabet.aliases) == (DNA.symbols, DNA.aliases):
        strands.append(_other_strand(sequences, alphabet.marks))
    with np.errstate(divide="ignore"):
        log_priors = np.log(priors)[:, None]
    joint = (
        np.logaddexp.reduce([[model._totals(strand, n_jobs) for model in models] for strand in strands]) + log_priors
    )
    joint = np.where(joint.max(axis=0) > -np.inf, joint, log_priors)
    joint -= joint.max(axis=0)
    return np.asarray((joint - np.log(np.exp(joint).sum(axis=0))).T)


def _items(X: Iterable[Any], unit: Unit) -> tuple[Any, Unit]:
    """Here a list of strings is always many sequences."""
    require(not isinstance(X, str | bytes), "expected a list of sequences, not one")
    items: Any = X if isinstance(X, np.ndarray) and X.dtype.kind in "iu" else list(X)
    require(len(items), "there are no sequences")
    require(hasattr(items[0], "__len__"), "expected a list of sequences, not one")
    if unit == "token":
        return [tokens_of(item) if isinstance(item, str) else item for item in items], unit
    return items, "char" if isinstance(items[0], str) else unit


def _other_strand(sequences: Sequences, marks: bool) -> Sequences:
    """Each sequence's reverse complement, between the same marks."""
    sizes, starts = np.diff(sequences.bounds), sequences.bounds[:-1]
    mirror = (starts + sequences.bounds[1:] - marks).repeat(sizes) - np.arange(len(sequences.codes))
    mirror[starts] = starts
    if marks:
        mirror[sequences.bounds[1:] - 1] = sequences.bounds[1:] - 1
    codes = sequences.codes[mirror]
    return Sequences(np.where((codes >= 0) & (codes < 4), 3 - codes, codes), sequences.bounds)
