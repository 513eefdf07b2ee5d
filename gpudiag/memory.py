"""Sets a process's memory up for large arrays that come and go, and many small objects that stay."""

import atexit
import gc
from functools import cache

_OBJECTS_PER_COLLECTION = 50_000


@cache
def tune_memory() -> None:
    # Once a block this large has been freed, glibc reuses smaller ones. Otherwise each array costs page faults.
    bytes(30 << 20)
    # Tokens, trees and results last and have no cycles, so the usual frequent collections find nothing.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares a last walk through every object
