"""The compiled kernels. They see only integer codes, trust their arguments and release the GIL."""

from importlib.util import find_spec

if find_spec(f"{__name__}.trie") is None:
    raise ImportError(
        "this checkout of markovbias is not built; run `pip install -e .` in it, "
        "or start Python in another folder to use the installed package"
    )
