#!/usr/bin/python3
"""Films the play in recordings with follow=play, which a YOLOX detector helps to find it.

Any element or probe that adds GstVideoRegionOfInterestMeta to a camera's frames can do the same.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

try:
    import cv2
    import gi
    import numpy as np
    from numpy.typing import NDArray

    gi.require_version("Gst", "1.0")
    gi.require_version("GstVideo", "1.0")
    from gi.repository import Gst, GstVideo
except (ImportError, ValueError):
    sys.exit("This needs python3-opencv, python3-gi and gir1.2-gst-plugins-base-1.0")

SIDE = 416  # Of the model's input.
STRIDES = (8, 16, 32)
TYPES = {0: "person", 32: "sports ball"}  # By COCO's numbers.
LEAST_SCORE = 0.3
MOST_OVERLAP = 0.45

Detection = tuple[str, list[int]]  # The type, and the box's left, top, width and height.


class Detector:
    def __init__(self, model: Path) -> None:
        self.net = cv2.dnn.readNetFromONNX(str(model))
        # The model gives a row for each cell of three grids, with a box relative to that cell.
        self.cells = np.array(
            [(x, y, s) for s in STRIDES for y in range(SIDE // s) for x in range(SIDE // s)]
        )

    def detect(self, picture: NDArray[Any]) -> list[Detection]:
        """In overlapping squares of the BGR picture, so that far players do not vanish."""
        height, width = picture.shape[:2]
        side = min(height, width)
        boxes: list[list[int]] = []
        scores: list[float] = []
        types: list[str] = []
        for left in np.linspace(0, width - side, -(-width // side)).astype(int):
            square = picture[:side, left : left + side]
            self.net.setInput(cv2.dnn.blobFromImage(square, size=(SIDE, SIDE)))
            rows = self.net.forward()[0]
            scale = self.cells[:, 2:] * side / SIDE
            sizes = np.exp(rows[:, 2:4]) * scale
            corners = (rows[:, :2] + self.cells[:, :2]) * scale - sizes / 2 + (left, 0)
            for number, name in TYPES.items():
                score = rows[:, 4] * rows[:, 5 + number]
                for i in np.flatnonzero(score > LEAST_SCORE):
                    boxes.append([max(int(value), 0) for value in (*corners[i], *sizes[i])])
                    scores.append(float(score[i]))
                    types.append(name)
        kept = cv2.dnn.NMSBoxes(boxes, scores, LEAST_SCORE, MOST_OVERLAP)
        return [(types[i], boxes[i]) for i in np.ravel(kept)]


def add_camera(
    pipeline: Gst.Pipeline, number: int, file: Path, detector: Detector, every: int
) -> None:
    """Decodes the file into Python, and sends its frames on with what the detector has found."""
    branch = Gst.parse_bin_from_description(
        "filesrc name=file ! decodebin ! videoconvert ! video/x-raw,format=BGRx ! "
        "appsink name=decoded emit-signals=true sync=false async=false "
        "appsrc name=labelled format=time block=true",
        False,
    )
    branch.get_by_name("file").set_property("location", str(file))
    labelled = branch.get_by_name("labelled")
    count = 0

    def label(sink: Gst.Element) -> Gst.FlowReturn:
        nonlocal count
        sample = sink.emit("pull-sample")
        caps = sample.get_caps()
        pixels = sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())
        frame = Gst.Buffer.new_wrapped(pixels)
        frame.pts, frame.duration = sample.get_buffer().pts, sample.get_buffer().duration
        if count % every == 0:
            width = caps.get_structure(0).get_value("width")
            picture = np.frombuffer(pixels, np.uint8).reshape(-1, width, 4)[:, :, :3]
            for name, box in detector.detect(picture):
                GstVideo.buffer_add_video_region_of_interest_meta(frame, name, *box)
        count += 1
        return labelled.emit("push-sample", Gst.Sample.new(frame, caps, sample.get_segment(), None))

    branch.get_by_name("decoded").connect("new-sample", label)
    branch.get_by_name("decoded").connect("eos", lambda _: labelled.emit("end-of-stream"))
    pipeline.add(branch)
    labelled.link_pads("src", pipeline.get_by_name("stitch"), f"sink_{number}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=5, help="detect in one of so many frames")
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("model", type=Path, help="YOLOX-Nano or YOLOX-Tiny, as ONNX")
    parser.add_argument("rig", type=Path)
    parser.add_argument("cameras", type=Path, nargs="+", help="a video for each input")
    parser.add_argument("output", type=Path, help="a new .mp4")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be 1 or more")
    if options.output.exists():
        sys.exit(f"Error: {options.output} exists already")

    Gst.init(None)
    try:
        # Each camera has a thread, and a network serves one thread at a time.
        detectors = [Detector(options.model) for _ in options.cameras]
        encoder = subprocess.check_output(
            ["seamline", "encoder", "--size", options.size], text=True
        )
    except (cv2.error, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
    pipeline = Gst.parse_launch(
        f"stitchmask name=stitch projection=rectilinear follow=play ! {encoder.strip()} ! "
        "mp4mux ! filesink name=output async=false"
    )
    pipeline.get_by_name("stitch").set_property("rig", str(options.rig))
    pipeline.get_by_name("output").set_property("location", str(options.output))
    for number, file in enumerate(options.cameras):
        add_camera(pipeline, number, file, detectors[number], options.every)

    pipeline.set_state(Gst.State.PLAYING)
    message = None
    while message is None:
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        options.output.unlink(missing_ok=True)
        sys.exit(f"Error: {message.parse_error()[0].message}")
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
