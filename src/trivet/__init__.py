"""Trivet's public API, which `__init__.pyi` lists. Each name loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
