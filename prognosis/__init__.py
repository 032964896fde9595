"""How long it will last: health indices, degradation models, the particle filter and metrics."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
