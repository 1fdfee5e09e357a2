"""Warnings, placed at the user's line however many of tilec's and Triton's calls lie between."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

_PACKAGES = ("tilec", "triton")
_thread = threading.local()


def warn(message: str) -> None:
    frame = _find()
    module = frame.f_globals.get("__name__", "<string>")
    shown = frame.f_globals.setdefault("__warningregistry__", {})
    warnings.warn_explicit(
        message, UserWarning, frame.f_code.co_filename, frame.f_lineno, module, shown
    )


def thread_pool(count: int) -> ThreadPoolExecutor:
    """Threads whose warnings are placed as this thread's would be."""
    return ThreadPoolExecutor(count, initializer=setattr, initargs=(_thread, "caller", _find()))


def _find() -> FrameType:
    frame: FrameType = getattr(_thread, "caller", None) or sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _PACKAGES:
        frame = frame.f_back
    return frame
