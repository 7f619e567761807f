"""A bake, and how far the server has got with it."""
import io
import json
import secrets
import threading
from typing import Any, Mapping

import numpy as np
from numpy.typing import NDArray

from . import _wire
from ._errors import Error
from ._geometry import _passing_on_warnings
from ._progress import Meter, Progress
from ._transport import Transport

POLL_SECONDS = 0.25
STEPS = 1000


class Baked(bytes):
    """The file that a bake made. `max_distance` is how far its rays reached."""

    max_distance: float

    def array(self) -> NDArray[np.float32]:
        """The texels of the format "npy", with the picture's top row first."""
        texels: NDArray[np.float32] = np.load(io.BytesIO(self))
        return texels


def _follow(transport: Transport, target: str, meter: Meter, finished: threading.Event) -> None:
    while not finished.wait(POLL_SECONDS):
        try:
            state = transport.request("GET", target).json()
        except (Error, OSError):
            continue  # It has not begun, has just ended, or runs on another replica.
        meter.advance_to(STEPS * state["done"] // max(state["total"], 1))


def bake(transport: Transport, progress: Progress | bool, mesh: str,
         options: Mapping[str, Any]) -> Baked:
    request_id, finished = secrets.token_hex(16), threading.Event()
    with Meter(progress, "bake", STEPS) as meter:
        follower = threading.Thread(target=_follow, args=(
            transport, _wire.target(f"/bake/{request_id}", {"mesh": mesh}), meter, finished))
        if progress:
            follower.start()
        try:
            reply = transport.request("POST", _wire.target("/bake", {"mesh": mesh}),
                                      [_wire.to_json(_wire.given(options)).encode()],
                                      headers={"X-Request-Id": request_id})
        finally:
            finished.set()
            if progress:
                follower.join()
        meter.advance_to(STEPS)
    with _passing_on_warnings() as notes:
        notes += json.loads(reply.headers.get("X-Octray-Warnings", "[]"))
    baked = Baked(reply.body)
    baked.max_distance = float(reply.headers["X-Octray-Max-Distance"])
    return baked
