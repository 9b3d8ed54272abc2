"""Numbers that stand for "no data" without saying so, told by how they stand apart from the data.

A filler lies at an end of the data, beyond a gap. The gap is weighed against the range of the
other values, and against the steps in their tail, so that a long tail is not cut short.
"""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from landslip.compiled import Array
from landslip.factor import MAX_CLASSES

_MOST_AT_AN_END = 3
_TAIL_VALUES = 20
_LONG_RUN = 50
# Among this many numbers, a filler would be repeated and a lone extreme is an outlier.
_MANY = 1000


@dataclass(frozen=True)
class Fillers:
    """Fillers in rising order."""

    certain: tuple[float, ...] = ()
    """Far from the data, and written as fillers are, like -9999.9 or 32766. Leave these out."""
    doubtful: tuple[float, ...] = ()
    """Apart from the data, but perhaps real. Ask about these."""


def find_fillers(values: ArrayLike) -> Fillers:
    """The fillers among a raster's cells or a table's column. NaN is ignored, and 0 is never one.

    Give the numbers with their repeats, which tell codes of classes from measurements.

    >>> find_fillers([1200, 1300, 32766, 1250, 1400])
    Fillers(certain=(32766.0,), doubtful=())
    """
    numbers = np.asarray(values, np.float64).ravel()
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    cuts = sorted(product(range(_MOST_AT_AN_END + 1), repeat=2), key=sum, reverse=True)
    for below, above in cuts[:-1]:
        stop = len(distinct) - above
        if stop - below < max(2, below + above):
            continue
        data = distinct[below:stop]
        are_codes = _are_codes(data, counts[below:stop])
        ends = [*range(below), *range(stop, len(distinct))]
        lone = (counts[ends] == 1) & (counts.sum() > _MANY)
        if all(
            _stands_apart(distinct[end], data, are_codes=are_codes, is_lone=is_lone)
            for end, is_lone in zip(ends, lone, strict=True)
        ):
            found = distinct[ends].tolist()
            certain = [each for each in found if _is_certain(each, data, are_codes=are_codes)]
            return Fillers(tuple(certain), tuple(each for each in found if each not in certain))
    return Fillers()


def _are_codes(data: Array, counts: Array) -> bool:
    """Whether whole numbers are few and repeated, and no long run such as heights make."""
    is_run = data[0] > 1 and len(data) > _LONG_RUN and len(data) > 0.8 * np.ptp(data)
    is_few = len(data) <= MAX_CLASSES and np.median(counts) >= 3
    return bool(is_few and not is_run and (data % 1 == 0).all())


def _stands_apart(value: float, data: Array, *, are_codes: bool, is_lone: bool) -> bool:
    gap, digits = _gap(value, data), _filler_digits(value)
    wide = gap > np.ptp(data) / 2
    # A code such as 4444 is as likely as any other of four digits.
    if are_codes and re.fullmatch(r"([1-7])\1+", f"{value:.7g}") and not _is_far(value, data):
        return False
    if value < 0 <= data[0]:
        return bool(digits or (_is_far(value, data) and len(data) > 4))
    if digits >= 4 or (digits and value < 0):
        return bool(wide or (not are_codes and _chance_in_tail(value, data) < 1e-4))
    if digits == 3 or (digits and not are_codes):
        return bool(wide and (_is_far(value, data) or _chance_in_tail(value, data) < 0.01))
    # Codes may be as sparse as their author likes.
    if is_lone or are_codes:
        return False
    return _is_far(value, data) and _chance_in_tail(value, data) < 1e-4


def _is_certain(value: float, data: Array, *, are_codes: bool) -> bool:
    """A code of 9999 may be a class of its own, such as water or "other"."""
    digits = _filler_digits(value)
    if value < 0:
        return digits >= 3 and (data[0] >= 0 or _is_far(value, data))
    return digits >= 4 and not are_codes and _is_far(value, data)


def _gap(value: float, data: Array) -> float:
    return float(max(data[0] - value, value - data[-1]))


def _is_far(value: float, data: Array) -> bool:
    if value < 0 <= data[0]:
        return bool(_gap(value, data) > 3 * np.ptp(data))
    return bool(abs(value) > 5 * np.abs(data[[0, -1]]).max())


def _filler_digits(value: float) -> int:
    """How many digits a number has, if they are a run of nines or the like, or an integer's limit.

    Any other number gives 0.
    """
    size = abs(value)
    if size >= 1e15:
        return 15
    if size % 1 == 0 and any(0 <= 2**bits - size <= 2 for bits in (7, 8, 15, 16, 31, 32)):
        return len(f"{size:.0f}")
    digits = f"{size:.7g}".split("e")[0].replace(".", "")
    if size >= 9 and re.fullmatch(r"9{2,}|9{3,}\d|(\d)\1{3,}", digits):
        return len(digits)
    # Seven nines or more round up to a power of ten.
    return 7 if size >= 1e7 and digits.rstrip("0") == "1" else 0


def _chance_in_tail(value: float, data: Array) -> float:
    """The chance of so wide a gap at the end of a Pareto tail, the longest that data tend to have.

    In such a tail, the step in the logarithm from the i-th largest value to the next, times i, is
    exponential with one mean. The ratio of one step to the mean of k others has a closed form.
    """
    if value < data[0]:
        value, data = -value, -data[::-1]
    steps = min(_TAIL_VALUES, len(data) - 2, len(data) * 3 // 4)
    if steps < 1:
        return 1.0
    logs = np.log(np.append(data[-steps - 1 :], value)[::-1] - min(data[0], 0))
    gap, *tail = -np.diff(logs) * np.arange(1, steps + 2)
    return float((sum(tail) / (sum(tail) + gap)) ** steps)
