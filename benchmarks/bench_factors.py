"""Every factor, with its classes, against the time to write it as a GeoTIFF."""

import shutil
import tempfile
from pathlib import Path

import landslip
from benchmarks.timing import DATA, WORKERS, Comparison
from landslip.execution import Runner
from landslip.factors.terrain import TERRAIN
from landslip.synthetic import write_area

DERIVED = {name: {"terrain": name} for name in TERRAIN}


def supplied(folder):
    red, nir = ({"path": folder / "bands.tif", "band": band} for band in (2, 3))
    return {
        "raster": {"raster": folder / "noise.tif"},
        "raster, resampled classes": {"raster": folder / "soil.tif", "categorical": True},
        "vector": {"vector": folder / "geology.gpkg", "column": "unit"},
        "inside": {"inside": folder / "mines.gpkg"},
        "distance_to": {"distance_to": folder / "roads.gpkg"},
        "density_of": {"density_of": folder / "roads.gpkg"},
        "interpolate": {"interpolate": folder / "gauges.csv", "column": "annual_mm"},
        "index": {"index": "ndvi", "red": red, "nir": nir},
    }


def each_alone(place, area, recipes, scratch):
    """Only the aligned DEM is kept from one factor to the next."""
    cache = scratch / "cache"
    landslip.make_factors(landslip.Study(area=area, factors={"z": DERIVED["slope"]}), cache=cache)
    for name, recipe in recipes.items():
        for entry in cache.iterdir():
            if not entry.name.startswith(("dem-", "area-")):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        study = landslip.Study(area=area, factors={"factor": recipe})
        seconds = landslip.write_factors(study, scratch / "out", cache=cache).record["seconds"]
        shutil.rmtree(scratch / "out")
        yield Comparison(f"`{name}`, {place}", "writing it", seconds["factors"], seconds["writing"])


def generated(cells, scratch):
    write_area(scratch / "area", cells=cells, seed=23, runner=Runner(WORKERS))
    area = {"dem": scratch / "area/dem.tif"}
    yield from each_alone(f"{cells:,} cells", area, DERIVED | supplied(scratch / "area"), scratch)


def run():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        list(generated(40_000, scratch))  # compiles
        yield from generated(250_000, scratch)
        yield from generated(12_600_000, scratch)
        if DATA.is_dir():
            himalaya = {"dem": DATA / "dems/N27E086.hgt", "cell_size_m": 30}
            yield from each_alone("the Himalaya at 30 m", himalaya, DERIVED, scratch)
