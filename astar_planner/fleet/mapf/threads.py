"""Runs work on two cores, in slices, so that the calling thread can be interrupted."""

import threading
from collections.abc import Callable


def run_on_two_cores(
    ours: Callable[[], bool], theirs: Callable[[], bool], should_stop: Callable[[], bool]
) -> None:
    """Repeats each function, one here and one in a thread, until either returns False.

    Only the calling thread asks `should_stop`. Whatever any of the three raises is raised here,
    once the other thread has ended.
    """
    is_over = threading.Event()
    errors: list[Exception] = []

    def repeat_theirs() -> None:
        try:
            while not is_over.is_set() and theirs():
                pass
        except Exception as error:
            errors.append(error)
        finally:
            is_over.set()

    thread = threading.Thread(target=repeat_theirs, name="mapf", daemon=True)
    try:
        thread.start()
        while not is_over.is_set() and not should_stop() and ours():
            pass
    finally:
        is_over.set()
        if thread.is_alive():
            thread.join()
    if errors:
        raise errors.pop()
