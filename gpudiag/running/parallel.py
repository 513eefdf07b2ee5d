"""The one place where work is spread over threads."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(work: Callable[[_Item, int], _Result], items: Iterable[_Item], threads: int) -> list[_Result]:
    """`work` gets an item and the number of its thread. Items start in order, and results keep that order."""
    numbered = list(enumerate(items))
    if min(threads, len(numbered)) <= 1:
        return [work(item, 0) for _, item in numbered]
    pending, taking, results = iter(numbered), threading.Lock(), {}

    def drain(thread: int) -> None:
        while True:
            with taking:
                taken = next(pending, None)
            if not taken:
                return
            results[taken[0]] = work(taken[1], thread)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(drain, range(min(threads, len(numbered)))))
    return [results[at] for at, _ in numbered]
