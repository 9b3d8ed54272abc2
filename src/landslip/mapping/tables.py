"""The tables that describe maps and their zones."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from landslip.compiled import Array
from landslip.mapping.maps import IndexMap, ZoneMap
from landslip.validation.measures import Ranking, zone_agreement, zone_measures
from landslip.validation.rank_tests import friedman, mean_ranks, wilcoxon

HISTOGRAM_BINS = 50
_TESTED_CELLS = 3000


def zone_table(zone_map: ZoneMap) -> pd.DataFrame:
    """A row per zone, with its bounds and its land."""
    zones, cells = zone_map.zones, zone_map.cells
    bounds = np.clip([0, *zones.cuts, 1], 0, 1)
    return pd.DataFrame(
        {
            "zone": np.arange(len(cells)) + 1,
            "name": zones.names,
            "index_from": bounds[:-1],
            "index_to": bounds[1:],
            "cells": cells,
            "area_km2": cells * zone_map.layer.grid.cell_area_km2,
            "area_share": cells / cells.sum(),
        }
    )


def landslide_table(zone_map: ZoneMap, events: pd.DataFrame) -> pd.DataFrame:
    """`zone_table`, with the landslides of the inventory in each zone."""
    table, surveyed = zone_table(zone_map), zone_map.surveyed_cells
    zones = zone_map.layer.at(events["row"].to_numpy(), events["column"].to_numpy())
    landslides, weighed, cells = (
        np.bincount(zones, amounts, len(table) + 1)[1:]
        for amounts in (
            events["score_landslides"],
            events["score_weight"],
            events["score_weight"] > 0,
        )
    )
    ratios, precision, auc = zone_measures(surveyed, weighed)
    return table.assign(
        surveyed_share=surveyed / surveyed.sum(),
        landslide_cells=cells.astype(int),
        landslides=landslides,
        landslide_share=weighed / weighed.sum(),
        frequency_ratio=ratios,
        frequency_ratio_precision=precision,
        zone_auc=auc,
    )


def zone_record(
    zone_map: ZoneMap, events: pd.DataFrame, held_out: Ranking, *, same_ground: bool
) -> pd.DataFrame:
    """`landslide_table`, with the landslides that the model never saw.

    Fold models have scales of their own, so on the same ground their held-out index is cut at the
    zones' shares of the land. On other ground it is cut at the zones' own values.
    """
    table, surveyed = landslide_table(zone_map, events), zone_map.surveyed_cells
    if same_ground:
        land_above = 1 - np.append(0, np.cumsum(surveyed)) / surveyed.sum()
    else:
        land_above = np.array([1, *held_out.land[held_out.above(np.array(zone_map.zones.cuts))], 0])
    place = table.columns.get_loc("frequency_ratio") + 1
    table.insert(place, "held_out_land_share", 0 - np.diff(land_above))
    table.insert(place + 1, "held_out_landslide_share", 0 - np.diff(held_out.caught(land_above)))
    return table


def map_table(maps: Mapping[str, IndexMap], rows: Array, columns: Array) -> pd.DataFrame:
    """A row per map. The mean rank, on the given cells, tells which map runs higher, not better."""
    ranks = mean_ranks(pd.DataFrame({name: maps[name].layer.at(rows, columns) for name in maps}))
    table = []
    for name, each in maps.items():
        values, counts = each.mapped.middles, each.mapped.counts
        mean = np.average(values, weights=counts)
        spread = np.sqrt(np.average((values - mean) ** 2, weights=counts))
        table.append({"model": name, "mean": mean, "sd": spread, "mean_rank": ranks[name]})
    return pd.DataFrame(table)


def map_tests(maps: Mapping[str, IndexMap], rows: Array, columns: Array) -> pd.DataFrame:
    """Friedman's test of all the indices, and Wilcoxon's of each pair, on some of the given cells.

    Neighbouring cells are not independent, so nearly every difference comes out "significant".
    """
    step = len(rows) // _TESTED_CELLS + 1
    values = {name: maps[name].layer.at(rows[::step], columns[::step]) for name in maps}
    if len(values) < 2:
        return pd.DataFrame()
    whole = friedman(pd.DataFrame(values))
    table: list[tuple[object, ...]] = [
        ("friedman", "all", "", whole["chi_square"], whole["p_value"])
    ]
    for first, second in itertools.combinations(values, 2):
        table.append(
            ("wilcoxon", first, second, *wilcoxon(values[first] - values[second]).values())
        )
    return pd.DataFrame(table, columns=["test", "model", "other", "statistic", "p_value"])


def histogram_table(maps: Mapping[str, IndexMap]) -> pd.DataFrame:
    """The share of the land in equal steps of each map's index."""
    edges = np.linspace(0, 1, HISTOGRAM_BINS + 1)
    tables = []
    for name, each in maps.items():
        shares = np.diff(each.mapped.share_up_to(edges[1:].astype(np.float32)), prepend=0)
        columns = {"index_from": edges[:-1], "index_to": edges[1:], "area_share": shares}
        tables.append(pd.DataFrame({"model": name, **columns}))
    return pd.concat(tables, ignore_index=True)


def agreement_table(maps: Mapping[str, ZoneMap], rows: Array, columns: Array) -> pd.DataFrame:
    """How far each pair of zone maps agrees on the given cells."""
    zones = {name: each.layer.at(rows, columns) for name, each in maps.items()}
    return pd.DataFrame(
        {"model": first, "other": second} | zone_agreement(zones[first], zones[second])
        for first, second in itertools.combinations(zones, 2)
    )
