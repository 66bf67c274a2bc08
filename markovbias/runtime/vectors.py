"""Which vector instructions the kernels use. All paths give the same bits, and tests check that by forcing each."""

from .._core.dynamics import WIDEST_PATH

NAMES = ("portable", "avx2", "avx512")[: WIDEST_PATH + 1]
path = WIDEST_PATH
