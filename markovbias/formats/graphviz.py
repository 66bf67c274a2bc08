"""Graphviz's DOT language."""

from ..analysis.diagram import automaton_diagram, tree_diagram
from ..models.base import Model
from ..models.vlmm import VLMM

MAX_STATES = 2000
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def to_dot(model: Model, n_contexts: int = 40, min_probability: float = 0.05) -> str:
    """A VLMM's `n_contexts` most surprising contexts as a tree, or any other model's automaton."""
    if isinstance(model, VLMM):
        diagram = tree_diagram(model, n_contexts)
    else:
        diagram = automaton_diagram(model, min_probability, MAX_STATES)
    lines = [f'  {i} [label="{label.translate(_ESCAPES)}"];' for i, label in enumerate(diagram.nodes)]
    for source, target, label, p in diagram.edges:
        text = f"{label} {p:.2f}".lstrip().translate(_ESCAPES)
        lines.append(f'  {source} -> {target} [label="{text}", penwidth={0.5 + 2 * p:.2f}];')
    return "\n".join(["digraph {", "  rankdir=LR;", "  node [shape=box, style=rounded];", *lines, "}\n"])
