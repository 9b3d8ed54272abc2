"""Signs that some rows of an inventory are not landslides, each as a question for the user."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import shapely

from landslip.compiled import Array
from landslip.grid import Grid
from landslip.io import vocabulary
from landslip.io.attributes import FLAGS, is_blank
from landslip.io.conditions import is_named_in, one_of, where_key
from landslip.io.source import Source
from landslip.io.vector_files import LAYER_COLUMN

ALL_ARE_LANDSLIDES = 'If every row is a landslide, add `label = ""`.'

_LABEL_NAME = re.compile(
    r"label|class|target|slide|slip|lsl|presen|occur|stable|event|response|desliz|derrumbe|rutsch|"
    r"glissement|frana|failure|collapse|滑坡|崩塌|^(y|ls|value)$",
    re.IGNORECASE,
)
_FEW_GROUPS = 12
_YEARS = range(1800, 2100)
# Larger whole numbers are dates or coordinates.
_LARGEST_CODE = 9998
_LEAST_SHARE = 0.02
_LONG_LINE_M = 500


def label_columns(frame: Any) -> list[str]:
    """The columns whose name and contents suggest that they tell landslides from stable ground."""
    named = [name for name in frame.columns if _LABEL_NAME.search(str(name))]
    return [name for name in named if _flags_in(frame[name]) == {0, 1}]


def doubts_about_columns(frame: Any, source: Source, *, alone: bool) -> list[str]:
    """A question, if a column sorts the rows into groups that are not all plainly landslides.

    `alone` is whether the file is the whole inventory.
    """
    names = [name for name in frame.columns.drop("geometry") if not is_named_in(name, source)]
    if labels := label_columns(frame[names]):
        return [
            f'{source.name} has a column "{labels[0]}" of 0 and 1. If 0 means no landslide, '
            f'add `label = "{labels[0]}"`. {ALL_ARE_LANDSLIDES} '
            "If 1 means no landslide, add that and choose the rows with `where`."
        ]
    grouped = {name: _groups(frame[name]) for name in names}
    measured = _measured_rows(frame)
    doubtful = [name for name in names if _is_doubtful(name, grouped[name], measured)]
    if not doubtful:
        return []
    # The example of a remedy uses the column that says most.
    doubtful.sort(key=lambda name: not any(map(_is_telling, grouped[name].dropna().unique())))
    first = doubtful[0]
    listed = "; ".join(f'"{name}" ({_tally(grouped[name])})' for name in doubtful[:8])
    remedy = f"add {where_key(source, _example(frame[first], grouped[first]), alone=alone)}"
    if _flags_in(frame[first]) == {0, 1}:
        remedy = f'add `label = "{first}"` where 1 marks a landslide, or {remedy}'
    if len(doubtful) > 1:
        remedy += ', and `label = ""` to say that the rest are'
    return [
        f"{source.name} may hold rows that are not landslides, such as stable points or other "
        f"hazards, going by {listed}. If so, choose those that are: for example, {remedy}. "
        f"{ALL_ARE_LANDSLIDES}"
    ]


def stable_rows(frame: Any, source: Source) -> tuple[str, Array] | None:
    """A column that calls each row either a landslide or stable ground, and the stable rows."""
    for name in frame.columns.drop("geometry"):
        if frame[name].dtype.kind != "O" or is_named_in(name, source):
            continue
        groups = _groups(frame[name])
        words = {group: vocabulary.words_of(group) for group in groups.dropna().unique()}
        stable = [group for group in words if vocabulary.is_stable_ground(words[group])]
        others = [said for group, said in words.items() if group not in stable]
        if not (stable and others and groups.notna().all()):
            continue
        if all(vocabulary.names_landslide(w) and vocabulary.describes_landslide(w) for w in others):
            return name, groups.isin(stable).to_numpy()
    return None


def doubts_about_files(sources: list[Source]) -> list[str]:
    """A question, if a pattern takes in files whose names set them apart from the landslides."""
    words = {each.name: vocabulary.words_of(each.path.stem) for each in sources}
    some_say_so = any(map(vocabulary.names_landslide, words.values()))
    odd = [
        name
        for name, said in words.items()
        if vocabulary.denies_landslide(said)
        or (some_say_so and not vocabulary.names_landslide(said))
    ]
    if not odd or len(sources) == 1:
        return []
    return [
        f"the pattern also takes in {', '.join(odd[:10])}, which may not hold landslides. "
        'Give the files that do as a list: `path = ["a.shp", "b.shp"]`.'
    ]


def odd_shapes(shapes: Array, grid: Grid) -> Iterator[tuple[Array, str]]:
    """Which shapes are unlike landslides, and in what way."""
    outlines = _outlines(shapes, grid)
    if outlines.any():
        km2 = shapely.area(shapes[outlines]).max() / 1e6
        yield outlines, f"a study area's outline, far larger than the others (up to {km2:.3g} km2)"
    is_line = shapely.get_dimensions(shapes) == 1
    long = is_line & (shapely.length(shapes) > _LONG_LINE_M)
    if long.any() and not is_line.all():
        km = shapely.length(shapes[long]).max() / 1000
        yield long, f"a road or a GPS track: lines (up to {km:.3g} km) among points or polygons"


def _outlines(shapes: Array, grid: Grid) -> Array:
    """Polygons that dwarf the usual landslide, and hold many others or have no peer."""
    found = np.zeros(len(shapes), bool)
    areas = shapely.area(shapes)
    large = np.flatnonzero(areas > 100 * max(np.median(areas), grid.cell_size_m**2))
    if not len(large):
        return found
    holders, _ = shapely.STRtree(shapely.centroid(shapes)).query(shapes[large], "contains")
    others = np.bincount(holders, minlength=len(large)) - 1
    whole = shapely.box(*grid.bounds)
    covered = shapely.area(shapely.intersection(shapes[large], whole)) / whole.area
    # The largest real landslide is seldom ten times the next.
    unmatched = areas[large] > 30 * np.sort(areas)[-2]
    found[large] = (others >= max(5, len(shapes) / 10)) | (covered > 0.1) | unmatched
    return found


def _flags_in(column: Any) -> set[float | None]:
    values = column.dropna().astype(str).unique()
    if len(values) > _FEW_GROUPS:
        return set()
    return {FLAGS.get(each.strip().lower().removesuffix(".0")) for each in values}


def _groups(column: Any) -> Any:
    """The group of each row as text, or NaN. Numbered names, like "Stable 7", lose the number."""
    ungrouped = pd.Series(np.nan, column.index, object)
    if column.dtype.kind in "Mm":
        return ungrouped
    if column.dtype.kind in "iuf" and column.nunique() > _FEW_GROUPS:
        return ungrouped
    texts = column.dropna().astype(str).str.strip().str.removesuffix(".0")
    distinct = [text for text in texts.unique() if not is_blank(text)]
    if len(distinct) > _FEW_GROUPS:
        groups = {text: vocabulary.words_of(text[:200]) or np.nan for text in distinct}
    else:
        groups = {text: text for text in distinct}
    return texts.map(groups).astype(object).reindex(column.index)


def _measured_rows(frame: Any) -> Any:
    """Which rows give a length, a width or a volume. Stable ground has none to give."""
    numbers = frame.select_dtypes("number")
    sizes = numbers[[name for name in numbers if vocabulary.names_dimension(str(name))]]
    return (sizes.loc[:, sizes.nunique() > _FEW_GROUPS] > 0).any(axis=1)


def _is_doubtful(name: str, groups: Any, measured: Any) -> bool:
    counts = groups.value_counts()
    few = len(counts) <= _FEW_GROUPS
    counts = counts if few else counts[counts > 1]
    words = {group: vocabulary.words_of(group) for group in counts.index}
    if any(map(vocabulary.denies_landslide, words.values())):
        return True
    unknown = [group for group in words if not _is_known(group, len(counts))]
    if name == LAYER_COLUMN:
        return bool(unknown) and len(counts) > 1
    if len(counts) == 1 and few:
        return _is_lone_mark(name, groups)
    # Where many rows are called landslides, those that are called something else stand out.
    named = [group for group in words if vocabulary.names_landslide(words[group])]
    plainly = counts[[group for group in named if group not in unknown]].sum()
    if plainly >= len(groups) / 4 and set(unknown) - set(named):
        return True
    if vocabulary.names_trait(name) or (measured.groupby(groups).mean() > 0.5).all():
        return False
    # Names and remarks are mostly different, whereas groups take in most rows.
    sorts = counts[counts > 1].head(_FEW_GROUPS).sum() >= 0.7 * groups.count()
    least = max(2, _LEAST_SHARE * len(groups))
    return bool(sorts and min(counts[unknown].sum(), counts.iloc[1:].sum()) >= least)


def _is_lone_mark(name: str, groups: Any) -> bool:
    """Whether a column marks some rows as landslides, and so perhaps the rest as none."""
    mark = groups.dropna().iloc[0]
    is_tick = len(mark) == 1 or mark.lower() in FLAGS
    says_so = bool(_LABEL_NAME.search(name if is_tick else mark))
    return says_so and min(groups.count(), groups.isna().sum()) >= max(2, len(groups) / 10)


def _is_known(group: str, number_of_groups: int) -> bool:
    """Whether a value is one that a landslide may well have."""
    if re.fullmatch(r"-?\d+", group):
        return int(group) in _YEARS or abs(int(group)) > _LARGEST_CODE
    words = vocabulary.words_of(group)
    if not words:
        # It is a date or a measurement, or else a symbol.
        return bool(re.search(r"\d", group))
    if words in ("other", "others"):
        # Beside several kinds of landslide it is one more; beside "landslide" it is none.
        return number_of_groups > 2
    return vocabulary.describes_landslide(words)


def _is_telling(group: str) -> bool:
    words = vocabulary.words_of(group)
    return vocabulary.names_landslide(words) or vocabulary.denies_landslide(words)


def _tally(groups: Any) -> str:
    counts = groups.value_counts()
    listed = [f"{group[:30]}: {count:,}" for group, count in counts.head(6).items()]
    return ", ".join(listed) + (", ..." if len(counts) > 6 else "")


def _example(column: Any, groups: Any) -> str:
    """A condition that keeps the groups which seem most like landslides."""
    ranked = list(groups.value_counts().index)
    words = {group: vocabulary.words_of(group) for group in ranked}
    likely = [group for group in ranked if not vocabulary.denies_landslide(words[group])] or ranked
    known = [group for group in likely if _is_known(group, len(ranked))]
    if not known:
        known = [group for group in likely if FLAGS.get(group.lower()) == 1] or likely[:1]
    return one_of(column, groups.isin(known))
