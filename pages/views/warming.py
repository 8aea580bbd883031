"""Does in the server's spare moments what some click would otherwise wait for."""

import gc
import time

from drawing.templating import compile_templates
from workflows.models.runs import warm_up

_TICK_SECONDS, _IDLE_SHARE, _LONGEST_WAIT_SECONDS = 1.0, 0.03, 300
_DUE = 10  # collections of the middle generation, after which Python would consider a full one
_NEVER = 2**30


def keep_warm() -> None:
    """Loads what the pages need, and from then on collects the garbage. It never returns."""
    warm_up()
    compile_templates()
    gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
    while True:
        time.sleep(_TICK_SECONDS)
        if gc.get_count()[2] >= _DUE:
            _collect_when_idle()


def _collect_when_idle() -> None:
    """A full collection stops every thread for a tenth of a second, so it waits a while for the server to be idle."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        before = time.process_time()
        time.sleep(_TICK_SECONDS)
        if time.process_time() - before < _IDLE_SHARE * _TICK_SECONDS:
            break
    gc.collect()
