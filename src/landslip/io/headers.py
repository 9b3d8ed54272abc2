"""Opening a band of a raster, and checking its header."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from rasterio.enums import ColorInterp, MaskFlags

from landslip.errors import InputError
from landslip.grid import Window
from landslip.io import files
from landslip.io.bands import Band, bounds_of, choose_band, nodata_of, opened
from landslip.io.crs import resolve_crs
from landslip.io.data_arrays import band_of_array
from landslip.io.source import Source


def open_band(source: Source) -> Band:
    """Read and check a header, without reading any cells."""
    if files.form_of(source) != "raster":
        raise InputError(f"{source.name} is not a raster. Give a file such as a GeoTIFF.")
    if source.where or source.layer:
        raise InputError(f"{source.name} is a raster, so `where` and `layer` do not apply to it.")
    if source.held:
        return band_of_array(source, source.held.value)
    return _open_band(source, files.fingerprint(source))


def band_names(dataset: Any) -> list[str]:
    """The description of each band of an open raster, or `""` where it has none."""
    described = zip(dataset.descriptions, dataset.colorinterp, strict=True)
    return [name or "" for name, role in described if role != ColorInterp.alpha]


@lru_cache(maxsize=4096)
def _open_band(source: Source, fingerprint: str) -> Band:
    path = files.locate(source)
    _check_members(path)
    with opened(path) as dataset:
        index = choose_band(source, band_names(dataset)) - 1
        transform, window = dataset.transform, Window(0, 0, *dataset.shape)
        if transform.is_identity or transform.is_degenerate or "complex" in dataset.dtypes[index]:
            raise InputError(
                f"{source.name} is not a map with a position on the ground. "
                "Put its world file (.tfw) beside it, or georeference it in a GIS."
            )
        found = dataset.crs.to_wkt() if dataset.crs else _crs_beside(path)
        crs, repairs = resolve_crs(source, found, bounds_of(transform, window))
        return Band(
            *(source, fingerprint, path, crs, transform, window, dataset.dtypes[index]),
            nodata=nodata_of(source, dataset.nodatavals[index]),
            number=index + 1,
            scale=dataset.scales[index],
            offset=dataset.offsets[index],
            unit=dataset.units[index] or "",
            masked=MaskFlags.per_dataset in dataset.mask_flag_enums[index],
            in_strips=dataset.block_shapes[index][1] >= window.width,
            repairs=tuple(repairs),
        )


def _check_members(path: Path, depth: int = 0) -> None:
    """GDAL reads a VRT whose member is broken as if that part were empty."""
    for member in files.vrt_members(path) if depth < 8 else []:
        _check_members(member, depth + 1)
        with opened(files.layers_in(member)[0]):
            pass


def _crs_beside(path: Path) -> str | None:
    beside = files.sidecar(path, "prj")
    return files.read_bytes(beside).decode("utf-8-sig", "replace") if beside else None
