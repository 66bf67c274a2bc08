"""Compiles each kernel in pyx/ into markovbias._core, against Python's stable ABI."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

headers = [*Path("pyx").glob("*.h"), *Path("markovbias/include").glob("*.h")]
kernels = [
    Extension(
        f"markovbias._core.{source.stem}",
        [source.as_posix()],
        include_dirs=["pyx", "markovbias/include"],
        depends=[header.as_posix() for header in headers],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        # Without contraction, every vector path rounds as the portable one does.
        extra_compile_args=["-O3", "-g0", "-fno-wrapv", "-ffp-contract=off", "-fno-math-errno"],
        py_limited_api=True,
    )
    for source in sorted(Path("pyx").glob("*.pyx"))
]
directives = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}
directives |= {"initializedcheck": False, "auto_pickle": False}

setup(
    ext_modules=cythonize(kernels, include_path=["."], build_dir="build", compiler_directives=directives),
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": os.cpu_count()}},
)
