"""ROC analysis of diagnostic tests and classifiers.

`roc` analyses one marker and `analyze` a whole study, in this process. `Client` asks a service.

Example:
    >>> import roclab
    >>> roclab.roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], positive=1, direction="higher").auc.estimate
    0.75
"""

from importlib import import_module

from roclab.garbage import collection_paused

__version__ = "0.2.0"

# Each is imported on its first use, so that `import roclab` and the command start at once.
_MODULES = {
    "Client": "library.client",
    "InputError": "errors",
    "Result": "library.result",
    "ServiceError": "library.client",
    "analyze": "library.functions",
    "list_cases": "library.functions",
    "roc": "library.functions",
}
__all__ = list(_MODULES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'roclab' has no attribute {name!r}")
    with collection_paused():
        return getattr(import_module(f"roclab.{_MODULES[name]}"), name)
