import numpy as np
from affine import Affine
from geodata import GRID, NORTH, PLANE, WEST, write_raster
from numpy.testing import assert_array_equal

from landslip.execution import Runner
from landslip.factors.area import Area, prepare_ground
from landslip.factors.raster import Raster
from landslip.factors.stack import make_stack, read_values


def test_codes_too_long_for_a_float_stay_apart_and_go_by_their_own_numbers(tmp_path):
    codes = np.tile(np.arange(50, dtype=np.int32) // 10 + 23110101, (40, 1))
    write_raster(tmp_path / "soil_a.tif", codes[:, :30])
    east = Affine(30, 0, WEST + 900, 0, -30, NORTH)
    write_raster(tmp_path / "soil_b.tif", codes[:, 30:], transform=east)
    area = Area(dem=write_raster(tmp_path / "dem.tif", PLANE))
    ground = prepare_ground(area, tmp_path / "cache", Runner(1, 16))
    recipe = Raster(
        raster=tmp_path / "soil_*.tif",
        categorical=True,
        labels={23110101: "loam"},
        merge={"clay": [23110104, 23110105]},
        hold_at=23110103,
    )
    stack = make_stack(ground, {"soil": recipe})
    assert stack.factors[0].labels == ("loam", "23110102", "23110103", "clay")
    assert stack.factors[0].hold_at == 2
    found = read_values(stack.layers, GRID.window, np.ones((40, 50), bool))
    assert_array_equal(found.reshape(40, 50), np.minimum(codes - 23110101, 3))
