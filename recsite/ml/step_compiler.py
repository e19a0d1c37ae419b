"""Compiles a step no further than the kernel that calls it needs.

numba optimises each function and makes machine code of it, and does both again for every caller
that it is copied into. A step never runs by itself, so once, in the kernel, is enough. This
overrides private methods, which is why numba is pinned to the version tested.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _StepLibrary(JITCodeLibrary):
    # Where there is no machine code, there is no variable for Python's environment.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class StepCompiler(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _StepLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()
