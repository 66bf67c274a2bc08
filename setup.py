"""Compiles each kernel in pyx/ into markovbias._core, against Python's stable ABI."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

sanitized = "MARKOVBIAS_SANITIZE" in os.environ  # see scripts/sanitize.sh
sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] * sanitized
# Without contraction, every vector path rounds as the portable one does.
flags = ["-fno-wrapv", "-ffp-contract=off", "-fno-math-errno", *(["-O1", "-g1"] if sanitized else ["-O3", "-g0"])]
headers = [*Path("pyx").glob("*.h"), *Path("markovbias/include").glob("*.h")]
kernels = [
    Extension(
        f"markovbias._core.{source.stem}",
        [source.as_posix()],
        include_dirs=["pyx", "markovbias/include"],
        depends=[header.as_posix() for header in headers],
        define_macros=[("Py_LIMITED_API", "0x030F0000")],
        extra_compile_args=flags + sanitizers,
        extra_link_args=sanitizers,
        py_limited_api=True,
    )
    for source in sorted(Path("pyx").glob("*.pyx"))
]
directives = {"language_level": 3, "boundscheck": sanitized, "wraparound": False, "cdivision": True}
directives |= {"initializedcheck": sanitized, "auto_pickle": False}

setup(
    ext_modules=cythonize(kernels, include_path=["."], build_dir="build", compiler_directives=directives),
    options={"bdist_wheel": {"py_limited_api": "cp315"}, "build_ext": {"parallel": os.cpu_count()}},
)
