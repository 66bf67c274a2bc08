"""Whole numbers of a byte, for x86 processors without bfloat16, where they multiply twice as fast as floats.

    x W = (x / s) (s W) ≈ k · round(x / (s k)) · round(s W / m) · m

k scales each token's input, so that no token depends on another, and m scales each output. A few inputs are always far
larger than the rest; s = √(their size / their weights' size) shares that out, as in SmoothQuant (Xiao et al., 2023).
"""

from collections.abc import Callable
from typing import Any

import torch

_MOST_INPUT, _MOST_WEIGHT = 127, 63  # two products are summed in 16 bits
_ZERO = _MOST_INPUT + 1
_LEAST_SIZE = 0.3  # of the mean, since a short sample may miss an input altogether
_MASSIVE = 20  # a few layers give the first token inputs so large that all later ones rely on them; those stay floats
_MOST_DRIFT = 0.03  # of a text's cost


class _Linear(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear, sizes: torch.Tensor) -> None:
        super().__init__()
        sizes = sizes.clamp(min=_LEAST_SIZE * float(sizes.mean()) + 1e-9)
        self._smoothing = (sizes / _sizes(layer.weight).clamp(min=1e-9)).sqrt()
        weight = layer.weight * self._smoothing
        self._scales, self._bias = weight.abs().amax(1).clamp(min=1e-20) / _MOST_WEIGHT, layer.bias
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack(weight.div_(self._scales[:, None]).round_().char(), None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs / self._smoothing
        scale = inputs.abs().amax(-1, keepdim=True).clamp_(min=1e-20).div_(_MOST_INPUT)
        rounded = inputs.div_(scale).add_(_ZERO + 0.5).byte()
        outputs: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scale)
        return outputs if self._bias is None else outputs.add_(self._bias)


def quantize(model: Any, cost_of_sample: Callable[[], float]) -> bool:
    """Returns False, with the model as it was, if it would then price the sample otherwise."""
    layers = {name: layer for name, layer in model.named_modules() if type(layer) is torch.nn.Linear}
    sizes: dict[torch.nn.Module, torch.Tensor] = {}

    def measure(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        if (peaks := rows.abs().amax(1)).max() < _MASSIVE * peaks.median():
            sizes[layer] = _sizes(rows[1:])

    hooks = [layer.register_forward_pre_hook(measure) for layer in layers.values()]
    exact = cost_of_sample()
    for hook in hooks:
        hook.remove()
    try:
        with torch.no_grad():
            for name, layer in layers.items():
                model.set_submodule(name, _Linear(layer, sizes[layer]) if layer in sizes else layer)
        if abs(cost_of_sample() / exact - 1) <= _MOST_DRIFT:
            return True
    except AttributeError, RuntimeError:  # some models reach for their layers' weights
        pass
    for name, layer in layers.items():
        model.set_submodule(name, layer)
    return False


def _sizes(rows: torch.Tensor) -> torch.Tensor:
    return rows.square().mean(0).sqrt()
