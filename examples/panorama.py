#!/usr/bin/python3
"""Stitches NumPy arrays, as OpenCV reads them, into a panorama.

Usage: tools/env examples/panorama.py RIG OUT.png CAMERA0.png CAMERA1.png ...
"""

import sys

from arrays import Gst, array_of, pull_sample, push_array, read_picture, write_picture


def main(rig: str, output: str, cameras: list[str]) -> None:
    sources = " ".join(f"appsrc name=in{i} format=time ! s.sink_{i}" for i in range(len(cameras)))
    pipeline = Gst.parse_launch(
        f"stitchmask name=s ! video/x-raw,format=BGRA ! appsink name=out sync=false {sources}"
    )
    pipeline.get_by_name("s").set_property("rig", rig)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for i, camera in enumerate(cameras):
            source = pipeline.get_by_name(f"in{i}")
            push_array(source, read_picture(camera), frame=0)
            source.emit("end-of-stream")
        write_picture(output, array_of(pull_sample(pipeline, "out")))
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
