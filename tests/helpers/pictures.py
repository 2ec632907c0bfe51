"""Looking at figures as pixels."""

import numpy as np
from PIL import Image


def pixels(path):
    """[row][column][RGB], after checking that no ink touches the edge."""
    image = np.asarray(Image.open(path).convert("RGB"), dtype=int)
    border = [image[:8], image[-8:], image[:, :8], image[:, -8:]]
    assert all(strip.min() > 240 for strip in border) and image.min() < 30
    return image


def runs(mask):
    """The first and last index of each run of true values."""
    return np.flatnonzero(np.diff(np.r_[0, mask, 0])).reshape(-1, 2) - (0, 1)
