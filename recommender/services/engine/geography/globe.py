"""Positions as points in space: x, y and z in km, and then how far off each may be."""

import numpy as np

from recsite.ml.bundles import Array

EARTH_RADIUS_KM = 6_371
RADIUS = 3


def directions(latitudes: Array, longitudes: Array) -> Array:
    """Unit vectors from the centre of the Earth, along the last axis."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]).T


def points(positions: Array) -> Array:
    """From one (latitude, longitude, radius), or from a row of them for each place."""
    on_globe = EARTH_RADIUS_KM * directions(positions[..., 0], positions[..., 1])
    return np.concatenate([on_globe, positions[..., 2:]], axis=-1, dtype=np.float32)


def distances(these: Array, those: Array) -> Array:
    """In km along the surface, allowing for both radii. NaN where a position is unknown."""
    chords = np.sqrt(np.square(these[..., :RADIUS] - those[..., :RADIUS]).sum(axis=-1))
    arcs = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS_KM), 1))
    return np.hypot(arcs, np.hypot(these[..., RADIUS], those[..., RADIUS]))
