"""Brownian dynamics with hydrodynamic interactions.

The names in `__all__` are the public interface. The modules inside the package are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Run, load_run, load_sweep
    from ._simulation import Simulation
    from ._sums import Coulomb, Mobility, Potentials

    __version__: str
else:
    # On first use, so that the commands start without SciPy and the engine.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module 'perrin' has no attribute '{name}'")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = ["Coulomb", "Mobility", "Potentials", "Run", "Simulation", "load_run", "load_sweep"]
_MODULES = {
    **dict.fromkeys(("Coulomb", "Mobility", "Potentials"), "._sums"),
    **dict.fromkeys(("Run", "load_run", "load_sweep"), "._results"),
    "Simulation": "._simulation",
}
