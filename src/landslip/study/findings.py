"""What a careful reviewer would say of a run, in plain words and in order of importance."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from landslip.compiled import Array
from landslip.factors import surface
from landslip.factors.codes import count_cells
from landslip.factors.stack import Stack
from landslip.study.schema import Study
from landslip.study.trials import Design
from landslip.validation.comparison import Comparison
from landslip.validation.measures import Ranking
from landslip.validation.samples import Samples
from landslip.validation.schemes import shared_ground

FLAT_DEG = 5
FEW_IN_A_CLASS = 5
FEW_IN_ALL = 30


@dataclass(frozen=True)
class Finding:
    """`caution` marks one that limits what the map can be used for."""

    topic: str
    text: str
    caution: bool = True


@dataclass(frozen=True, eq=False)
class Review:
    """The checks on a run's main map."""

    study: Study
    stack: Stack
    design: Design
    comparison: Comparison
    main: str
    tables: Mapping[str, pd.DataFrame]

    def findings(self) -> list[dict[str, Any]]:
        checks = (
            *(
                self._held_too_far(),
                self._one_factor(),
                self._skill(),
                self._coverage(),
                self._two_sides(),
            ),
            *(self._lost_landslides(), _land(self.stack, self.tables), self._flat_ground()),
            *(self._random_gap(), self._thin_classes(), self._idle_factors()),
        )
        return _in_order([finding for check in checks for finding in check])

    @property
    def _score(self) -> pd.Series:
        return self.tables["scores"].set_index("model").loc[self.main]

    def _held_too_far(self) -> Iterator[Finding]:
        samples = self.design.sampled.samples
        for factor, values in zip(samples.factors, samples.values, strict=True):
            if factor.kind == "continuous" and factor.hold_at is not None:
                low, high = np.fmin.reduce(values), np.fmax.reduce(values)
                if not low - (high - low) / 10 <= factor.hold_at <= high + (high - low) / 10:
                    yield Finding(
                        "held value",
                        f'"{factor.name}" is held at {factor.hold_at:g}, but the model learned it '
                        f"only from {low:.4g} to {high:.4g}. Give a `hold_at` within that.",
                    )

    def _one_factor(self) -> Iterator[Finding]:
        held = [factor.name for factor in self.stack.factors if factor.hold_at is not None]
        alone = self.tables["factor_scores"].set_index("factor")["auc"].drop(held)
        if len(alone) < 2:
            return
        name, own, whole = alone.idxmax(), alone.max(), self._score["auc"]
        text = (
            f'"{name}" alone scores an AUC of {own:.2f}, against {whole:.2f} for the whole model.'
        )
        nearly = own > 0.6 and own - 0.5 >= 0.8 * (whole - 0.5)
        if nearly:
            text += (
                " The map is mostly a picture of that one factor. If it shows where people looked, "
                "not where slopes fail, give it `hold_at`: the model then allows for it, and maps "
                "all the land as if it had that one value."
            )
        yield Finding("one factor", text, bool(nearly))

    def _skill(self) -> Iterator[Finding]:
        score, count = self._score, self.comparison.scored_landslides
        if not score["auc_low"] > 0.5:
            yield Finding(
                "skill",
                f"On unseen ground the map cannot be told from chance (AUC {score['auc']:.2f}). "
                "Do not zone land with it.",
            )
        if count < FEW_IN_ALL:
            yield Finding(
                "few landslides",
                f"The scores rest on {count} unseen landslides, so they are rough.",
            )
        if not score["tied_with_best"]:
            best = self.tables["scores"].iloc[0]
            text = f'"{best["model"]}" scored clearly better (AUC {best["auc"]:.3f}).'
            yield Finding("better model", f'{text} To map it, set models = "best" under [map].')

    def _coverage(self) -> Iterator[Finding]:
        samples = self.design.sampled.samples
        if samples.landslides < FEW_IN_ALL:
            return
        slopes, land = self._slopes(samples), ~samples.slid
        places = samples.rows[["x", "y"]].to_numpy()
        area_m2 = samples.rows["area"].sum() * self.stack.ground.grid.cell_size_m**2
        # Landslides scattered evenly would leave one place in 3,000 this far from them all.
        reach_m = np.sqrt(8 * area_m2 / (np.pi * min(samples.landslides, 200)))
        if slopes is not None:
            land &= slopes >= np.nanquantile(slopes[samples.slid], 0.25)
        distances, _ = KDTree(places[samples.slid]).query(places[land][::5])
        if land.any() and (share := np.mean(distances > reach_m)) > 0.15:
            kind = "land" if slopes is None else "steep land"
            given = self.study.inventory and self.study.inventory.surveyed
            remedy = "check that `surveyed` holds only" if given else "give as `surveyed`"
            yield Finding(
                "coverage",
                f"{share:.0%} of the {kind} that is taken as searched lies over "
                f"{reach_m / 1000:.2g} km from any landslide. If nobody looked there, the map will "
                f"wrongly call it safe: {remedy} the ground that was searched.",
            )

    def _two_sides(self) -> Iterator[Finding]:
        if self.study.validation.scheme in ("time", "test"):
            shared = shared_ground(self.design.samples, self.design.splits[0], self.study.seed)
            if shared < 0.8:
                yield Finding(
                    "different ground",
                    "The training and test landslides lie on different ground: they overlap "
                    f"{shared:.0%} as much as a random split would. The score tells how the model "
                    "carries to other places, as much as to other years.",
                )

    def _lost_landslides(self) -> Iterator[Finding]:
        survey = self.design.sampled.survey
        total = survey.left_out + len(survey.landslides)
        if survey.left_out > 0.1 * total:
            text = f"{survey.left_out:,} of {total:,} landslides lie where they could not be used."
            yield Finding("lost landslides", text)

    def _flat_ground(self) -> Iterator[Finding]:
        index, held_out = self.comparison.held_out(self.main)
        if (slopes := self._slopes(held_out)) is None:
            return
        sizes = [len(split.test) for split in self.comparison.first_repeat]
        pairs = []
        for fold in np.split(np.arange(len(index)), np.cumsum(sizes)[:-1]):
            steep = fold[slopes[fold] >= FLAT_DEG]
            if len(set(held_out.slid[steep])) == 2:
                pairs.append(
                    [Ranking.of(index[p], held_out.rows.iloc[p]).auc for p in (fold, steep)]
                )
        if pairs:
            whole, steep_only = np.mean(pairs, axis=0)
            text = f"Without ground flatter than {FLAT_DEG} degrees, the AUC is {steep_only:.2f}"
            flattered = bool(whole - steep_only > 0.05)
            text += (
                f", down from {whole:.2f}: part of the score is easily won." if flattered else "."
            )
            yield Finding("flat ground", text, flattered)

    def _random_gap(self) -> Iterator[Finding]:
        score = self._score
        if "auc_random" in score:
            text = f"Random folds give an AUC of {score['auc_random']:.2f}, "
            text += f"and the stricter test {score['auc']:.2f}."
            wide = bool(score["auc_random"] - score["auc"] > 0.05)
            if wide:
                text += " Trust the map less far from the landslides that it learned from."
            yield Finding("random folds", text, wide)

    def _thin_classes(self) -> Iterator[Finding]:
        classes = self.tables["classes"]
        thin = classes[(classes["landslides"] < FEW_IN_A_CLASS) & (classes["fr"] > 2)]
        if len(thin):
            worst = thin.nlargest(3, "fr")
            named = "; ".join(f"{row['factor']}: {row['class']}" for _, row in worst.iterrows())
            yield Finding(
                "thin classes",
                f"Classes that look very prone on fewer than {FEW_IN_A_CLASS} landslides: "
                f"{len(thin)} ({named}). Their weights are unsure. Fewer classes, or `merge`, "
                "would steady them.",
                caution=False,
            )

    def _idle_factors(self) -> Iterator[Finding]:
        for name, classes in self.tables["classes"].groupby("factor", sort=False):
            if (classes["cells"] > 0).sum() < 2:
                text = f'"{name}" has one class on all the surveyed ground, so it tells nothing.'
                yield Finding("constant factor", text)

    def _slopes(self, samples: Samples) -> Array | None:
        ground = self.stack.ground
        if ground.elevation is None:
            return None
        return surface.slope(ground).at(*ground.grid.locate(samples.rows["x"], samples.rows["y"]))


def findings_of_applying(stack: Stack, tables: Mapping[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """The checks that need no landslides."""
    untested = Finding("untested", "The model was not scored here. Its own run gives its record.")
    return _in_order([*_land(stack, tables), untested])


def _land(stack: Stack, tables: Mapping[str, pd.DataFrame]) -> Iterator[Finding]:
    unmapped = 1 - count_cells(stack.ground, stack.mapped) / stack.ground.cells
    if unmapped > 0.05:
        gaps = {f.name: stack.gaps[f.name] for f in stack.factors if f.missing == "drop"}
        yield Finding(
            "unmapped land",
            f"{unmapped:.0%} of the area is not mapped, most of all for gaps in "
            f'"{max(gaps, key=gaps.__getitem__)}". To map it all, give that factor '
            'missing = "neutral" in the study that trains the model.',
        )
    zones = tables["zones"].drop_duplicates("zone").query("zoning == 1")
    if empty := int((zones["cells"] == 0).sum()):
        yield Finding(
            "empty zones",
            f"The index takes so few values that {empty} of the {len(zones)} zones are empty. "
            "Add factors or classes, or choose another model.",
        )
    if len(trust := tables["trust"]):
        cells = zones["cells"].to_numpy()
        outside = (trust["outside_share"] * cells).sum() / cells.sum()
        text = f"{outside:.0%} of the land is unlike the training data (see applicability.tif)."
        yield Finding("applicability", f"{text} The scores do not hold there.", bool(outside > 0.1))


def _in_order(findings: list[Finding]) -> list[dict[str, Any]]:
    return [asdict(each) for each in sorted(findings, key=lambda each: not each.caution)]
