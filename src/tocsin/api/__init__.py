"""The public functions, one for each command. Bad input raises `InputError`.

__init__.pyi lists them. Each is loaded when it is first used, so that scoring one patient does not wait for the audit
and the studies.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
