"""What a netCDF file says about its axes, and GDAL leaves aside."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from landslip.errors import InputError
from landslip.io.datasets import opened

_LONGITUDE = re.compile(r"degrees?_?e(ast)?", re.IGNORECASE)


def is_in_degrees(dataset: Any) -> bool:
    """Whether the file has an axis of longitudes."""
    return any(_LONGITUDE.fullmatch(unit) for unit in _attribute(dataset, "units").values())


def is_transposed(path: Path, dataset: Any) -> bool:
    """Whether its rows run east, as in IMERG's files. GDAL then takes longitudes for y."""
    for name, unit in _attribute(dataset, "units").items():
        if _LONGITUDE.fullmatch(unit):
            with opened(path, name) as axis:
                longitudes = axis.read(1)
            _, bottom, _, top = dataset.bounds
            middle_is_y = np.isclose(longitudes.mean(), (bottom + top) / 2, atol=dataset.res[1] / 4)
            return bool(longitudes.shape == (1, dataset.height) and middle_is_y)
    return False


def further_axes(dataset: Any) -> list[str]:
    """The axes, beyond those of the map, along which a variable has several steps."""
    sizes = {
        found[1]: int(text.strip("{").split(",")[0])
        for key, text in dataset.tags().items()
        if (found := re.fullmatch(r"NETCDF_DIM_(.+)_DEF", key))
    }
    return [name for name, size in sizes.items() if size > 1]


def no_position(name: str) -> InputError:
    return InputError(
        f"{name} has no evenly spaced axes of longitude and latitude, or of x and y. "
        "Put it on a regular grid, as with `gdalwarp` or `cdo remapbil`."
    )


def _attribute(dataset: Any, name: str) -> dict[str, str]:
    """An attribute's value for each variable that has it."""
    tags = dataset.tags().items()
    return {key.split("#")[0]: text for key, text in tags if key.endswith(f"#{name}")}
