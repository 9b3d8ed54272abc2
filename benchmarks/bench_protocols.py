"""Each protocol on Balakot, against the default study there. It takes about 13 minutes."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.bench_commands import copied
from benchmarks.processes import landslip
from benchmarks.timing import DATA, Comparison
from landslip.study.protocols import PROTOCOLS


def run():
    if not DATA.is_dir():
        return
    with tempfile.TemporaryDirectory() as name:
        default = landslip("run", copied("balakot", Path(name)))
        for protocol in PROTOCOLS:
            study = copied("balakot", Path(name, protocol), "--protocol", protocol)
            cost = landslip("run", study)
            best = pd.read_csv(study.parent / "results/tables/scores.csv").iloc[0]
            scores = f"{best['auc']:.3f}, and {best['auc_as_published']:.3f} as published"
            job = f"`{protocol}` (`{best['model']}` scores {scores})"
            yield Comparison(job, "the default study", cost.seconds, default.seconds)
