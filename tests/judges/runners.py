#!/usr/bin/python3
"""Films the test data's five-a-side.mp4 with --follow, and prints how many of those who run are in
the view. The people are model-labelled, by the detector of examples/detector.py."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
from detector import Detector  # noqa: E402

# Estimated from the picture's horizon: the clip comes with no calibration.
WIDTH, HEIGHT, FOV, PITCH = 1280, 720, 115, -27
RATE = 25
EVERY = 10  # Frames between detections.
RUNNING = 0.8  # A person's own heights in a second.


def turned(ray: NDArray[Any], yaw: float, pitch: float) -> NDArray[Any]:
    """The ray as a camera with this look has it."""
    a, b = np.radians([yaw, pitch])
    x, z = ray[0] * np.cos(a) - ray[2] * np.sin(a), ray[0] * np.sin(a) + ray[2] * np.cos(a)
    return np.array([x, ray[1] * np.cos(b) + z * np.sin(b), z * np.cos(b) - ray[1] * np.sin(b)])


def is_in_view(pixel: NDArray[Any], look: NDArray[Any]) -> bool:
    off = (pixel - (WIDTH / 2, HEIGHT / 2)) * np.radians(FOV) / WIDTH
    angle = np.hypot(*off)
    ray = turned(np.append(off * np.sinc(angle / np.pi), np.cos(angle)), 0, -PITCH)
    x, y, z = turned(ray, look[1], look[2])
    return bool(max(abs(x), abs(y) * 16 / 9) < z * np.tan(np.radians(look[4] / 2)))


def find_runners(video: Path, detector: Detector) -> list[tuple[int, NDArray[Any]]]:
    """Their frames, and their middles there."""
    capture = cv2.VideoCapture(str(video))
    runners = []
    before: list[NDArray[Any]] = []
    for frame in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))):
        picture = capture.read()[1]
        if frame % EVERY != 0 or picture is None:
            continue
        # The upper half has the far players, which need larger pixels.
        found = detector.detect(picture[: HEIGHT // 2])
        found += [each for each in detector.detect(picture) if each[1][1] + each[1][3] > HEIGHT / 2]
        boxes = [np.array(box, float) for name, box in found if name == "person"]
        middles = [box[:2] + box[2:] / 2 for box in boxes]
        for box, middle in zip(boxes, middles, strict=True):
            moved = min((np.hypot(*(middle - last)) for last in before), default=0) / box[3]
            if RUNNING < moved * RATE / EVERY < 4:
                runners.append((frame, middle))
        before = middles
    return runners


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sport", type=Path, help="the test data's folder sport/")
    parser.add_argument("folder", type=Path, help="for the rig, the films and their paths")
    options = parser.parse_args()
    video = options.sport / "five-a-side.mp4"
    lens = {"model": "equidistant", "fov": FOV}
    camera = {"size": [WIDTH, HEIGHT], "lens": lens, "rotation": {"pitch": PITCH}}
    rig = options.folder / "rig.json"
    rig.write_text(json.dumps({"version": 1, "cameras": [camera]}))
    runners = find_runners(video, Detector(options.sport / "yolox_nano.onnx"))
    live = ["--projection", "rectilinear", "--set", "follow=play"]
    for name, how in {"recorded": ["--follow"], "live": live}.items():
        film, path = options.folder / f"{name}.mp4", options.folder / f"{name}.csv"
        command = ["seamline", "stitch", "-q", "--no-audio", "--size", "640x360", *how]
        subprocess.run([*command, "--rig", rig, video, "-o", film, "--save-path", path], check=True)
        looks = np.loadtxt(path, delimiter=",", skiprows=1)
        held = sum(is_in_view(middle, looks[frame]) for frame, middle in runners)
        pan = np.percentile(np.abs(np.diff(looks[:, 1], 2)), 99) * RATE**2
        print(
            f"{name}: {held} of {len(runners)} runners in view, "
            f"mean fov {looks[:, 4].mean():.1f}, p99 pan {pan:.1f} deg/s^2"
        )


if __name__ == "__main__":
    main()
