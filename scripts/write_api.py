"""Writes docs/api.md from the signatures and docstrings. A test fails when the page is out of date."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import markovbias as mb
from markovbias import papers, plot
from markovbias.models.automaton import FiniteModel
from markovbias.models.base import Learner, Model
from markovbias.models.estimator import Estimator
from markovbias.runtime.storage import Storable

PAGE = Path(__file__).parent.parent / "docs/api.md"
INTRODUCTION = """# API reference

Names are in `markovbias` unless a heading says otherwise. A class also has the methods of the classes that it extends.
`scripts/write_api.py` writes this page from the docstrings.
"""
SECTIONS = {
    "Models": (Model, Learner, FiniteModel, "models"),
    "Correction": ("correction", "decoding", "languages"),
    "Analysis": ("analysis",),
    "Files": (Storable, "formats", "ocr"),
    "Alphabets, estimators and errors": ("data", Estimator, "runtime"),
}
# What the layers ask of each other; docs/internals.md describes it.
INTERNAL = """
    to_record from_record fitted_copy unfitted_copy frozen machine graph with_contexts state_blocks encode_training
    code_costs price_codes draw_codes end_code coded_log_likelihoods sequence_totals distribution_after context_depths
    symbol_frequencies workers experience_of knowing keeping_hyphens teaching from_decisions
""".split()
CONSTANTS = """
`DNA` and `PROTEIN` are alphabets, `END` is the end mark, and `UNKNOWN_COST` is what an unseen symbol costs; see
[Models](models.md#input).
"""


def call(name: str, function: object) -> str:
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    shown = [each for each in bare if not each.name.startswith("_")]
    return f"`{name}{signature.replace(parameters=shown, return_annotation=signature.empty)}`"


def prose(thing: object) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(r"^    ([\w, ]+): ", r"- `\1`: ", re.sub(r"\n {8}", " ", text), flags=re.MULTILINE)
    return re.sub(r"^(Args|Attributes):\n", "", text, flags=re.MULTILINE)


def members(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        is_property = isinstance(member, property | cached_property)
        is_own = not any(hasattr(base, name) for base in kind.__bases__) or member.__doc__
        is_public = not name.startswith("_") and name not in INTERNAL
        if is_own and is_public and (is_property or inspect.isroutine(member)):
            head = f"`{name}`" if is_property else call(name, getattr(kind, name))
            yield f"| {head} | {' '.join(prose(getattr(kind, name)).split()).replace('|', '&#124;')} |"


def fields(kind: type) -> Iterator[str]:
    for name, comment in re.findall(r"^    ([a-z]\w*): [^#\n]*(?:# (.*))?$", inspect.getsource(kind), re.MULTILINE):
        yield f"| `{name}` | {comment[:1].upper()}{comment[1:]} |"


def table(heading: str, rows: Iterator[str]) -> str:
    return f"| {heading} | |\n|---|---|\n{body}" if (body := "\n".join(rows)) else ""


def entry(thing: object) -> str:
    name = thing.__name__
    if not inspect.isclass(thing):
        return f"### {name}\n\n{call(name, thing)}\n\n{prose(thing)}".strip()
    bases = [f"`{base.__name__}`" for base in thing.__bases__ if base not in (object, tuple)]
    is_plain_data = (dataclasses.is_dataclass(thing) and thing is not mb.Channel) or issubclass(thing, tuple)
    is_constructed = "__init__" in vars(thing) and not issubclass(thing, FiniteModel | mb.Scorer | mb.Channel)
    parts = [
        f"### {name}",
        call(name, thing) if is_constructed and not is_plain_data else "",
        "" if prose(thing).startswith(f"{name}(") else prose(thing),
        f"It extends {' and '.join(bases)}." if bases else "",
        table("Field", fields(thing)) if is_plain_data else "",
        "" if issubclass(thing, tuple) else table("Member", members(thing)),
    ]
    return "\n\n".join(filter(None, parts))


def page() -> str:
    public = [thing for name in sorted(mb.__all__) if callable(thing := getattr(mb, name))]
    parts = [INTRODUCTION.strip(), CONSTANTS.strip()]
    for title, contents in SECTIONS.items():
        parts.append(f"## {title}")
        for part in contents:
            things = (
                [each for each in public if each.__module__.split(".")[1] == part] if isinstance(part, str) else [part]
            )
            parts += map(entry, things)
    for module in plot, papers:
        things = (getattr(module, name) for name in module.__all__)
        parts += f"## {module.__name__}", *map(entry, filter(callable, things))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
