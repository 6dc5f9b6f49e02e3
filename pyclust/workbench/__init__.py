"""Tools for studying the methods side by side."""

import lazy_loader

# `pyclust fit` wants only `methods`, without the cost of importing the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
