"""NumPy arrays into an appsrc and out of an appsink, for panorama.py and point_cloud.py."""

import sys
from typing import Any

import cv2
import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

__all__ = ["Gst", "array_of", "pull_sample", "push_array", "read_picture", "write_picture"]

FPS = 30

Gst.init(None)
if not hasattr(Gst.Structure, "__getitem__"):
    sys.exit("This needs GStreamer's Python bindings: install python3-gst-1.0.")


def push_array(source: Any, picture: NDArray[np.uint8], frame: int) -> None:
    """Sends frame number `frame` as OpenCV holds it: rows of grey, or of blue, green and red."""
    height, width = picture.shape[:2]
    kind = "GRAY8" if picture.ndim == 2 else "BGR"
    caps = f"video/x-raw,format={kind},width={width},height={height},framerate={FPS}/1"
    source.set_property("caps", Gst.Caps.from_string(caps))
    rows = picture.reshape(height, -1)
    # GStreamer's rows are a multiple of four bytes long.
    buffer = Gst.Buffer.new_wrapped(np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes())
    buffer.pts = frame * Gst.SECOND // FPS
    buffer.duration = Gst.SECOND // FPS
    source.emit("push-buffer", buffer)


def pull_sample(pipeline: Any, sink: str) -> Any:
    """Waits for an appsink's next frame, or ends the program with the pipeline's error."""
    appsink = pipeline.get_by_name(sink)
    while (sample := appsink.emit("try-pull-sample", Gst.SECOND // 10)) is None:
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            sys.exit(message.parse_error()[0].message)
        if appsink.get_property("eos"):
            sys.exit("The stream ended before it gave a frame.")
    return sample


def array_of(sample: Any) -> NDArray[Any]:
    """A frame of four colour bytes or of GRAY16_LE, as rows of pixels of channels."""
    caps = sample.get_caps()
    width, height, kind = (caps.get_structure(0)[name] for name in ("width", "height", "format"))
    dtype, channels = ("<u2", 1) if kind == "GRAY16_LE" else ("u1", 4)
    buffer = sample.get_buffer()
    rows = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), dtype).reshape(height, -1)
    return rows[:, : width * channels].reshape(height, width, channels)


def read_picture(path: str) -> NDArray[np.uint8]:
    picture: NDArray[np.uint8] | None = cv2.imread(path, cv2.IMREAD_ANYCOLOR)
    if picture is None:
        sys.exit(f"{path} cannot be read as an image.")
    return picture


def write_picture(path: str, picture: NDArray[np.uint8]) -> None:
    if not cv2.imwrite(path, picture):
        sys.exit(f"{path} cannot be written.")
