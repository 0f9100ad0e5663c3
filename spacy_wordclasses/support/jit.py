"""How kernels are compiled.

Kernels release the GIL and run on thread pools. None uses `parallel=True`: after a kernel has run
under GNU OpenMP, the forked workers of `nlp.pipe(n_process=2)` die.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from spacy_wordclasses.support.progress import log

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
FAST_MATH = ("reassoc", "contract", "arcp", "nsz", "afn")
_OWN_IMPORT = re.compile(rb"from spacy_wordclasses\.([\w.]+) import")


@cache
def _kernel_sources_digest(package: Path = Path(__file__).parent.parent) -> str:
    """Changes with each file that has kernels, and with each that such a file imports from."""
    sources = {
        ".".join(path.relative_to(package).with_suffix("").parts): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
    }
    with_kernels = b"".join(own for own in sources.values() if b"support.jit import" in own)
    imported = {name.decode() for name in _OWN_IMPORT.findall(with_kernels)}
    parts = [with_kernels, *(source for name, source in sources.items() if name in imported)]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first use, and cache the machine code if there is somewhere to write it.

    numba renews its cache only when the kernel's own file changes, and pip leaves the cache behind
    on an upgrade. Cache files are named after the function, so the digest in its name keeps a
    kernel from running an earlier release's helpers.
    """
    function.__qualname__ += f"_{_kernel_sources_digest()}"
    compiler: Any = partial(
        numba.njit, nogil=True, fastmath=set(FAST_MATH), error_model="numpy", **options
    )
    try:
        return compiler(cache=True)(function)
    except RuntimeError:
        return compiler()(function)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references to any."""
    return kernel(function, _nrt=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A small helper of kernels, compiled into each caller."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].__module__
        if not self.told and module.startswith("spacy_wordclasses."):
            self.told = True
            log.warning("Compiling kernels for this machine. Later runs skip these few seconds.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
