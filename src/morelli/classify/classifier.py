"""Where a `Classifier` that was pickled by release 0.1 looks for its class."""

import morelli


def __getattr__(name: str) -> object:
    if name != "Classifier":
        raise AttributeError(name)
    return getattr(morelli, name)
