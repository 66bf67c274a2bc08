"""Loading a causal model through transformers, and finding out what it can do."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
import torch
import transformers

from ..runtime.arrays import Array
from ..runtime.blocks import spans
from ..runtime.errors import require
from ..runtime.threads import stop_if_abandoned
from .inference import inferring
from .quantization import quantize
from .rescorers import Question, last_words
from .token_tree import TokenTree

_WORDS_OF_CONTEXT, _ROWS_PER_PASS = 12, 8  # where each question needs a row of its own
_QUESTIONS_PER_TREE = 2**4
_MOST_WORDS, _MOST_CACHED = 2**15, 2**16
_WORD = re.compile(r" [^\W\d_]+")
_PROBE = "It was late when the doctor came to the old house"
_SAMPLE = f'{_PROBE}. Mr. Brown (aged 61) had left; tbe rnan said: "No!" Il était tard, und alles war still in 1874.'
_RIVALS = ["house of the man who had sent for him that night", "hovse and went up the stairs", "town, and found it"]
_MOST_ROUNDING = 0.02  # of a cost, between two ways of working it out


class Network:
    def __init__(self, name: str, device: str | None, dtype: str | None) -> None:
        self._lock = threading.Lock()  # a fast tokenizer changes its own settings as it works
        self._tokens_of = lru_cache(_MOST_CACHED)(self._tokenized)
        with _quietly():
            self._tokenizer, self._model = _loaded(name, device, dtype)
            marks = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id, self._encoded(".")[-1]
            self._first_token: int = next(mark for mark in marks if mark is not None)
            require(self._is_causal(), _not_causal(name))
            self.words, self._word_tokens = self._whole_words()
            self.can_branch, self.fingerprint = self._branches_agree(), self._digest()
            is_slow = self._model.device.type == "cpu" and self._model.dtype == torch.float32
            if not dtype and is_slow and torch.cpu.get_capabilities().get("avx2") and self._quantized():
                self.fingerprint += " in bytes"

    def tree(self, passages: Sequence[str]) -> TokenTree:
        return TokenTree(self._model, self._tokens_of, self._first_token, self._word_tokens, passages)

    def costs(self, questions: Sequence[Question]) -> Array:
        if not self.can_branch:
            return self.costs_apart([(" ".join(last_words(a, _WORDS_OF_CONTEXT)), b) for a, b in questions])
        blocks = (questions[block] for block in spans(len(questions), _QUESTIONS_PER_TREE))
        return np.concatenate([[], *(self.tree([context for context, _ in own]).costs(own) for own in blocks)])

    @inferring()
    def costs_apart(self, questions: Sequence[tuple[str, str]]) -> Array:
        """Each in a row of its own, as every causal model can. Rows are padded on the right, where it does no harm."""
        costs = []
        for block in spans(len(questions), _ROWS_PER_PASS):
            stop_if_abandoned()
            rows = [(self._tokens(context), self._tokens(text)[1:]) for context, text in questions[block]]
            longest = max(len(head + tail) for head, tail in rows)
            logits = self._logits([(head + tail + [self._first_token] * longest)[:longest] for head, tail in rows])
            for own, (head, tail) in zip(logits, rows):
                log_p = own[len(head) - 1 :][: len(tail)].float().log_softmax(1)
                costs.append(-float(log_p[list(range(len(tail))), tail].sum()))
        return np.array(costs)

    def _quantized(self) -> bool:
        return quantize(self._model, lambda: float(self.costs_apart([("", _SAMPLE)])[0]))

    def _digest(self) -> str:
        """A sample of each tensor is enough to tell one model from another."""
        samples = (each.detach().flatten()[:: 1 + each.numel() // 2**8] for each in self._model.parameters())
        return blake2b(b"".join(each.float().cpu().numpy().tobytes() for each in samples)).hexdigest()

    def _tokens(self, text: str) -> list[int]:
        return [self._first_token, *(token for word in text.split() for token in self._tokens_of(word))]

    def _tokenized(self, word: str) -> tuple[int, ...]:
        """Tokenizers differ over a space at the start of a text, but not over one after a word."""
        readable = word.encode(errors="replace").decode()
        return tuple(self._encoded(f"a {readable}")[len(self._encoded("a")) :])

    def _encoded(self, text: str) -> list[int]:
        with self._lock:
            return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    @inferring()
    def _whole_words(self) -> tuple[list[str], torch.Tensor]:
        """Tokenizers list the commonest first."""
        [*anchor], n_tokens = self._encoded("a"), min(len(self._tokenizer), self._logits([[0]]).shape[-1])
        texts = self._tokenizer.batch_decode([[*anchor, token] for token in range(min(n_tokens, 4 * _MOST_WORDS))])
        tokens = [token for token, text in enumerate(texts) if _WORD.fullmatch(text, 1)][:_MOST_WORDS]
        return [texts[token][2:] for token in tokens], torch.tensor(tokens, dtype=torch.long, device=self._model.device)

    def _logits(self, rows: list[list[int]]) -> torch.Tensor:
        logits: torch.Tensor = self._model(torch.tensor(rows, device=self._model.device), use_cache=False).logits
        return logits

    @inferring()
    def _is_causal(self) -> bool:
        """What it predicts must not depend on what comes later."""
        tokens = self._tokens(_PROBE)
        one, other = self._logits([tokens, tokens[:3] + tokens[:2:-1]])[:, :3].float()
        return bool((one - other).abs().mean() <= 1e-3 * one.std())

    def _branches_agree(self) -> bool:
        """A recurrent model cannot take a tree of tokens, and one that ignores positions takes it wrongly."""
        questions = [Question(_PROBE.rsplit(" ", n)[0], text) for n in (1, 6) for text in _RIVALS]
        try:
            together = self.tree([_PROBE]).costs(questions)
        except AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError:
            return False
        return np.allclose(together, self.costs_apart(questions), _MOST_ROUNDING)


def _loaded(name: str, device: str | None, dtype: str | None) -> tuple[Any, Any]:
    safely: dict[str, Any] = {"trust_remote_code": False}
    try:
        place = torch.device(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
        torch.empty(1, device=place)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"the device {device!r} cannot be used: {_first_line(error)}") from None
    with _fetching(name):
        config = transformers.AutoConfig.from_pretrained(name, **safely)
    is_decoder = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    require(is_decoder and not getattr(config, "is_encoder_decoder", False), _not_causal(name))
    with _fetching(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **safely)
        require(tokenizer.encode(_PROBE, add_special_tokens=False), "it has no tokenizer")
        loader: Any = transformers.AutoModelForCausalLM
        model, report = loader.from_pretrained(
            name, dtype=dtype or _fastest_dtype(place), output_loading_info=True, **safely
        )
    # transformers fills in missing weights at random, as it does for the head of an encoder or a classifier.
    require(not report["missing_keys"], _not_causal(name))
    return tokenizer, model.to(place).eval()


def _fastest_dtype(device: torch.device) -> str:
    """A processor without instructions for bfloat16 is far slower in it than in float32."""
    if device.type == "cpu":
        has = torch.cpu.get_capabilities()
        return "bfloat16" if has.get("amx_bf16") or has.get("avx512_bf16") else "float32"
    return "float16" if device.type == "cuda" and not torch.cuda.is_bf16_supported(False) else "bfloat16"


def _not_causal(name: str) -> str:
    return f"{name} is not a causal language model; a rescorer predicts text from left to right, as GPT-2 does"


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client and the readers of weights each have errors of their own
        raise OSError(f"the model {name} could not be fetched or read: {_first_line(error)}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Whatever is wrong with a model is said once, by an error."""
    logging: Any = transformers.logging
    verbosity, hook = (
        logging.get_verbosity(),
        logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True})),
    )
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
