"""The few lines that close a command."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from landslip.errors import Repair
from landslip.report.results import Results

_SCORES = {"auc": "held-out AUC", "auc_random": "random folds", "auc_as_published": "as published*"}
_MOST_MODELS = 8
_MOST_SITES = 10


def summarise(results: Results) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    record = results.record
    size = record["grid"]["cell_size_m"]
    facts = [
        f"{record['cells']['mapped']:,} cells of {size:.4g} m",
        f"{len(results.factors)} factors",
    ]
    if "landslides" in record:
        facts.append(f"{record['landslides']:,} landslides")
    console.print(", ".join(facts))
    if "scores" in results.tables:
        _print_scores(console, results.scores)
    if "zones" in results.tables:
        top = results.zones.iloc[-1]
        line = f'Main map: {top["model"]}. Its "{top["name"]}" zone is '
        line += f"{top['area_share']:.0%} of the land"
        if "held_out_landslide_share" in top:
            line += f", and caught {top['held_out_landslide_share']:.0%} of landslides it never saw"
        console.print(f"{line}.")
    for finding in record.get("findings", []):
        if finding["caution"]:
            console.print(f"Caution: {finding['text']}")
    for repair in record["repairs"]:
        console.print(f"Note: {Repair(**repair)}")
    last = "report.html" if "report.html" in record["files"] else "factors"
    console.print(f"Results: {results.folder / last}", soft_wrap=True)


def summarise_sites(table: pd.DataFrame) -> None:
    """The first sites, each with the factors that move its index most."""
    console = Console(markup=False, highlight=False, emoji=False)
    named = [
        name for name in table.columns[: table.columns.get_loc("map_x")] if table[name].is_unique
    ]
    for number, site in table.head(_MOST_SITES).iterrows():
        title = f"{named[0]} {site[named[0]]}" if named else f"Site {number + 1}"
        if pd.isna(site["index"]):
            console.print(f"{title}: not mapped")
            continue
        error = f", standard error {site['uncertainty']:.2f}" if "uncertainty" in site else ""
        unlike = ", on land unlike the training data" * bool(site.get("applicable") == 0)
        console.print(f"{title}: {site['zone_name']} (index {site['index']:.2f}{error}){unlike}")
        parts = site.filter(regex="^contribution_").rename(lambda key: key.partition("_")[2])
        for name in parts.astype(float).abs().nlargest(3).index:
            value = site[f"value_{name}"]
            shown = value if isinstance(value, str) else f"{value:.4g}"
            console.print(f"  {parts[name]:+.2f}  {name} = {shown}")
    for repair in table.attrs["repairs"]:
        console.print(f"Note: {repair}")


def _print_scores(console: Console, scores: pd.DataFrame) -> None:
    shown = [column for column in _SCORES if column in scores]
    table = Table("model", *(_SCORES[column] for column in shown), "", box=box.SIMPLE_HEAD)
    for whole in table.columns[:2]:
        whole.no_wrap = True
    for place, row in scores.head(_MOST_MODELS).iterrows():
        cells = [f"{row[column]:.3f}" for column in shown]
        cells[0] += f" ({row['auc_low']:.3f} to {row['auc_high']:.3f})"
        verdict = "tied" if row["tied_with_best"] else ""
        table.add_row(row["model"], *cells, verdict if place else "best")
    console.print(table)
    if len(scores) > _MOST_MODELS:
        console.print(f"{len(scores) - _MOST_MODELS} more models are in tables/scores.csv.")
    if "auc_as_published" in scores:
        console.print("* Optimistic: the paper's procedure lets test landslides shape the model.")
