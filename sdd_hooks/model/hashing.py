"""SHA-256 without OpenSSL, to load which takes 6% of a commit. Python's `random` does the same.

It hashes a fifth as fast, so it is the quicker one for up to a megabyte.
"""

import sys

from sdd_hooks.model.quick_typing import TYPE_CHECKING

__all__ = ["sha256"]

if TYPE_CHECKING:
    from hashlib import sha256
else:
    try:
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:  # some systems build Python without it
        from hashlib import sha256
