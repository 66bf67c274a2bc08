"""What goes into a search, and what comes out."""

from dataclasses import dataclass

from ..runtime.arrays import Array
from ..runtime.errors import NoPathError


@dataclass(frozen=True)
class Observed:
    """An input as the decoders see it."""

    noisy: Array  # in the channel's codes
    kept: Array  # in the model's codes
    edit_cost: Array  # on top of a rule's cost, for editing each symbol; infinite where it is protected
    offset: int = 0  # of the first symbol in the whole input
    model_costs: Array | None = None  # of `kept`, if the beam is to be wide only where they are high

    def __len__(self) -> int:
        return len(self.noisy)

    def __getitem__(self, span: slice) -> Observed:
        return Observed(self.noisy[span], self.kept[span], self.edit_cost[span], self.offset + span.start)

    def unexplained(self, position: int) -> NoPathError:
        return NoPathError(
            f"no sequence that the model allows explains the input at position {self.offset + position}; "
            "use a smoothed model, or a channel that allows more errors"
        )


@dataclass(frozen=True)
class Changes:
    """Change i replaces the symbols start[i]..end[i] by clean[begin[i]:stop[i]]."""

    start: Array
    end: Array
    begin: Array
    stop: Array
    confidence: Array | None
    clean: Array


@dataclass(frozen=True)
class Start:
    """The states that a sequence may start in, with their costs."""

    states: Array
    costs: Array
