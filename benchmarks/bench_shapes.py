"""Every command on studies of several shapes, against copying the rasters of its first run."""

import json
import shutil
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio.shutil
import shapely

from benchmarks.processes import landslip
from benchmarks.timing import WORKERS, Comparison
from landslip.execution import Runner
from landslip.synthetic import write_area

HEAD = '[area]\ndem = "dem.tif"\n[inventory]\npath = "landslides.gpkg"\n[factors]\n'
FEW = """slope = { terrain = "slope" }
faults = { distance_to = "faults.gpkg" }
unit = { vector = "units.gpkg", column = "unit" }
"""
MANY = (
    FEW
    + 'dem = { terrain = "defaults" }\n'
    + "".join(
        f'{terrain}_{scale_m} = {{ terrain = "{terrain}", scale_m = {scale_m} }}\n'
        for terrain in ("slope", "curvature", "tri", "tpi", "relief", "mean_slope", "elevation")
        for scale_m in (150, 450, 1500)
    )
)
SHAPES = {
    "250,000 cells, 3 factors, 50 landslides": (250_000, FEW, 50, 5),
    "250,000 cells, 40 factors, 200 categories, 50 landslides": (250_000, MANY, 50, 200),
    "4 M cells, 3 factors, 200 categories, 50,000 landslides": (4_000_000, FEW, 50_000, 200),
    "4 M cells, 40 factors, 50,000 landslides": (4_000_000, MANY, 50_000, 5),
}


def write_study(folder, cells, factors, landslides, categories):
    layers = ["dem", "faults", "landslides"]
    write_area(
        folder, cells=cells, seed=23, landslides=landslides, layers=layers, runner=Runner(WORKERS)
    )
    with rasterio.open(folder / "dem.tif") as dem:
        bounds, crs = dem.bounds, dem.crs.to_wkt()
    places = np.random.default_rng(23).uniform(bounds[:2], bounds[2:], (1000, 2))
    patches = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(places)))
    units = {"unit": [f"unit {number % categories}" for number in range(len(patches))]}
    gpd.GeoDataFrame(units, geometry=patches, crs=crs).to_file(folder / "units.gpkg")
    gpd.GeoSeries(shapely.points(places[:100]), crs=crs).to_file(folder / "sites.geojson")
    return HEAD + factors


def copying_s(results, scratch):
    """The least that a run could cost: reading and writing as many cells as it does."""
    start = time.perf_counter()
    for path in [*results.glob("*.tif"), *results.glob("factors/*.tif")]:
        options = {"compress": "deflate", "level": 1, "predictor": "yes", "num_threads": WORKERS}
        rasterio.shutil.copy(path, scratch / "copy.tif", driver="COG", **options)
    return time.perf_counter() - start


def commands(title, folder, shape):
    text, study, results = write_study(folder, *shape), folder / "study.toml", folder / "results"
    costs = {"`init`": landslip("init", folder)}
    study.write_text(text)
    costs["`check`"] = landslip("check", study)
    costs["`factors`"] = landslip("factors", study, "--out", folder / "factors")
    shutil.rmtree(folder / ".landslip-cache")
    for job in ("`run`", "`run` again"):
        cost = landslip("run", study)
        stages = json.loads((results / "run.json").read_bytes())["seconds"]
        costs[f"{job} ({', '.join(f'{k} {s:.1f}' for k, s in stages.items() if s > 0.5)})"] = cost
    costs["`apply`"] = landslip("apply", results / "model.landslip", study, "--out", folder / "new")
    costs["`explain`, 100 sites"] = landslip("explain", results, folder / "sites.geojson")
    floor_s = copying_s(results, folder)
    for job, cost in costs.items():
        job = f"{job}, {cost.memory_gb:.2f} GB: {title}"
        yield Comparison(job, "copying the rasters", cost.seconds, floor_s)


def run():
    with tempfile.TemporaryDirectory() as name:
        list(commands("", Path(name, "compiling"), (40_000, MANY, 1500, 5)))
        for number, (title, shape) in enumerate(SHAPES.items()):
            yield from commands(title, Path(name, str(number)), shape)
