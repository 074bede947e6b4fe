"""Tables, documents and folders, read into records."""

import lazy_loader

# The names are in `__init__.pyi`, so that a command imports only the parts that it uses.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
