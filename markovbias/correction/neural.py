"""A pretrained causal language model as a rescorer. PyTorch and transformers are imported only when one is made."""

import os
import re
from collections.abc import Sequence
from typing import Any

from ..runtime.arrays import Array
from ..runtime.errors import import_extra, require, require_choice
from ..runtime.files import PathLike
from .rescorers import Question, Reading
lazy from .network import Network

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"
_ON_THE_HUB = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*(?<!\.npz)(?<!\.arpa)(?<!\.gz)")


class NeuralRescorer:
    """Prices the corrector's candidates with a pretrained language model, and suggests words of its own.

    It needs the `neural` extra. No code from a model's repository is ever run.

    Args:
        model: The name of a causal model on the Hugging Face hub, which is downloaded once, or a folder that holds one.
        device: As PyTorch names it. By default a GPU if there is one.
        dtype: "float32", "bfloat16" or "float16". By default the fastest that the device has, which on an x86
            processor without bfloat16 is whole numbers of a byte.
    """

    def __init__(self, model: PathLike = DEFAULT_MODEL, *, device: str | None = None, dtype: str | None = None) -> None:
        require(isinstance(model, str | os.PathLike), f"expected a model's name or folder, not {type(model).__name__}")
        require_choice("dtype", dtype, None, "float32", "bfloat16", "float16")
        import_extra("torch", "neural")
        import_extra("transformers", "neural")
        name = os.path.expanduser(model)  # noqa: PTH111 (a Path would rewrite a name on the hub)
        if not os.path.isdir(name) and not _ON_THE_HUB.fullmatch(name):  # noqa: PTH112
            raise FileNotFoundError(f"there is no model file or folder {name}")
        self._options = os.path.abspath(name) if os.path.isdir(name) else name, device, dtype  # noqa: PTH100, PTH112
        self._network = Network(*self._options)

    def costs(self, questions: Sequence[Question]) -> Array:
        """For each (context, text), minus the natural logarithm of the text's probability after the context."""
        return self._network.costs([Question(*each) for each in questions])

    @property
    def words(self) -> Sequence[str]:
        """Those that it can suggest."""
        return self._network.words

    def reading(self, passages: Sequence[str]) -> Reading | None:
        """A rescorer for which any context that starts one of these is free. None if the model cannot branch."""
        return self._network.tree(passages) if self._network.can_branch else None

    def fingerprint(self) -> str:
        """A digest of its weights."""
        return self._network.fingerprint

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads its own copy."""
        return _loaded, self._options

    def __repr__(self) -> str:
        return f"NeuralRescorer({self._options[0]!r})"


def _loaded(model: str, device: str | None, dtype: str | None) -> NeuralRescorer:
    return NeuralRescorer(model, device=device, dtype=dtype)
