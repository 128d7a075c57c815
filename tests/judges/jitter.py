"""Prints the jitter of an equirectangular video, in degrees: jitter.py VIDEO

The scene turns by some rotation from each frame to the next. Jitter is the RMS change of that
rotation, so a steady pan has none. Corners are tracked by OpenCV's Lucas-Kanade, and each rotation
is fitted to them with Cauchy's weights.
"""

import sys
from typing import Any

import cv2
import numpy as np


def rays(points: Any, width: int, height: int) -> Any:
    longitude = ((points[:, 0] + 0.5) / width - 0.5) * 2 * np.pi
    down = ((points[:, 1] + 0.5) / height - 0.5) * np.pi
    level = np.cos(down)
    return np.stack([level * np.sin(longitude), np.sin(down), level * np.cos(longitude)], 1)


def turn_between(before: Any, after: Any) -> Any:
    height, width = before.shape
    # The poles are stretched, and the hand is at one of them.
    band = np.zeros_like(before)
    band[height // 5 : 4 * height // 5] = 255
    corners = cv2.goodFeaturesToTrack(before, 1000, 0.01, width / 120, mask=band)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(15, 15))
    old, new = (rays(p[found == 1].astype(float), width, height) for p in (corners, moved))
    weights = np.ones((len(old), 1))
    for _ in range(8):
        u, _, v = np.linalg.svd((new * weights).T @ old)
        rotation = u @ np.diag([1, 1, np.linalg.det(u @ v)]) @ v
        misses = np.linalg.norm(old @ rotation.T - new, axis=1, keepdims=True)
        weights = 1 / (1 + (misses / (2 * np.median(misses) + 1e-12)) ** 2)
    return np.degrees(cv2.Rodrigues(rotation)[0].ravel())


def main() -> None:
    cv2.setNumThreads(1)
    video = cv2.VideoCapture(sys.argv[1])
    turns: list[Any] = []
    before: Any = None
    while (frame := video.read()[1]) is not None:
        after = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if before is not None:
            turns.append(turn_between(before, after))
        before = after
    print(f"{np.sqrt((np.diff(turns, axis=0) ** 2).sum(1).mean()):.4f}")


main()
