"""Build with `python setup.py build_ext --inplace`, where markovbias, Cython and setuptools are installed."""

from Cython.Build import cythonize
from setuptools import Extension, setup

import markovbias

extensions = [
    Extension("decoder", ["decoder.pyx"], include_dirs=[markovbias.get_include()]),
    Extension("greedy", ["greedy.c"], include_dirs=[markovbias.get_include()]),
]
setup(ext_modules=cythonize(extensions))
