"""How kernels are compiled.

Kernels release the GIL and run on thread pools. None uses `parallel=True`: after a kernel has run
under GNU OpenMP, the forked workers of `nlp.pipe(n_process=2)` die.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core import event

from spacy_wordclasses.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, and cache the machine code if there is somewhere to write it."""
    compiler: Any = partial(
        numba.njit, nogil=True, fastmath=_FAST_MATH, error_model="numpy", **options
    )
    try:
        return compiler(cache=True)(function)
    except RuntimeError:
        return compiler()(function)


def inline(function: Function) -> Function:
    """A small helper of kernels, compiled into each caller."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.told and compilation.data["dispatcher"].__module__.startswith(__package__):
            self.told = True
            log.warning("Compiling kernels for this machine. Later runs skip these few seconds.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
