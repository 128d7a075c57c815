"""Loads libraries in a given order, then runs pipelines and prints how each ends.

    host.py STEP... -- PIPELINE...

A step is import:MODULE, or local:, lazy: or global: and a library. One must be GStreamer's.
"""

import ctypes
import importlib
import os
import sys

MODES = {
    "local": os.RTLD_NOW,
    "lazy": os.RTLD_LAZY,
    "global": os.RTLD_NOW | os.RTLD_GLOBAL,
}
STATE_NULL = 1
STATE_PLAYING = 4
MESSAGE_EOS = 1
MESSAGE_ERROR = 2
PATIENCE_NS = 100 * 10**9


class Pointer(ctypes.c_void_p):
    """ctypes would turn its own pointer type into a number."""


def load(step: str) -> None:
    kind, name = step.split(":", 1)
    if kind == "import":
        importlib.import_module(name)
    # ctypes.CDLL never binds lazily.
    elif ctypes.CDLL(None).dlopen(name.encode(), MODES[kind]) == 0:
        sys.exit(f"{name} cannot be loaded")


def run(gst: ctypes.CDLL, description: str) -> str:
    pipeline = gst.gst_parse_launch(description.encode(), None)
    gst.gst_element_set_state(pipeline, STATE_PLAYING)
    message = gst.gst_bus_timed_pop_filtered(
        gst.gst_element_get_bus(pipeline),
        ctypes.c_uint64(PATIENCE_NS),
        MESSAGE_EOS | MESSAGE_ERROR,
    )
    gst.gst_element_set_state(pipeline, STATE_NULL)
    if not message:
        return "nothing"
    return "error" if gst.gst_message_get_structure(message) else "end"


def main() -> None:
    split = sys.argv.index("--")
    for step in sys.argv[1:split]:
        load(step)
    gst = ctypes.CDLL("libgstreamer-1.0.so.0")
    for function in (
        gst.gst_parse_launch,
        gst.gst_element_get_bus,
        gst.gst_bus_timed_pop_filtered,
        gst.gst_message_get_structure,
    ):
        function.restype = Pointer
    gst.gst_init(None, None)
    print(*(run(gst, description) for description in sys.argv[split + 1 :]))


if __name__ == "__main__":
    main()
