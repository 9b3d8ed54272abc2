import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from papers import is_sound, printed
from scipy import stats
from sklearn import metrics

from landslip.validation.bootstrap import draw_blocks, resample
from landslip.validation.measures import (
    Ranking,
    confusion_measures,
    measure,
    zone_agreement,
    zone_measures,
)
from landslip.validation.rank_tests import friedman, wilcoxon


def from_counts(table, suffix=""):
    counts = table[[f"{name}{suffix}" for name in ("tp", "tn", "fp", "fn")]].to_numpy()
    return pd.DataFrame(confusion_measures(*row) for row in counts)


def assert_sound_rows_agree(table, column, found, tolerance):
    sound = is_sound(table, column)
    assert sound.any()
    np.testing.assert_allclose(found[sound], table[column][sound], atol=tolerance, rtol=0)


def test_confusion_measures_equal_wenchuans_with_its_misprints_corrected():
    table = printed("wenchuan_confusion")
    found = from_counts(table).rename(columns={"ppv": "precision", "sensitivity": "recall"}) * 100
    for name in ("precision", "recall", "accuracy", "mcc", "f1", "poa"):
        assert_sound_rows_agree(table, f"{name}_percent", found[name], 5e-4)
    for name in ("kappa", "mcc", "poa"):
        np.testing.assert_allclose(found[name], table[f"{name}_percent_recomputed"], atol=1e-5)


def test_confusion_measures_equal_bijars():
    table = printed("bijar_confusion")
    found = from_counts(table)
    for name in ("sensitivity", "specificity", "accuracy"):
        assert_sound_rows_agree(table, name, found[name], 5.1e-4)
    assert_sound_rows_agree(table, "kappa", found["kappa"], 1e-3)
    assert_sound_rows_agree(table, "kappa_recomputed", found["kappa"], 1e-6)


def test_confusion_measures_equal_huoxis():
    table = printed("huoxi_confusion")
    found = from_counts(table, "_inferred") * 100
    for name in ("accuracy", "sensitivity", "specificity", "ppv", "npv"):
        assert_sound_rows_agree(table, f"{name}_percent", found[name], 5e-3)


def test_zone_ratios_and_their_precision_equal_wenchuans():
    for _, zones in printed("wenchuan_zones").groupby("model"):
        ratios, precision, _ = zone_measures(
            zones["area_km2"].to_numpy(), zones["events"].to_numpy()
        )
        np.testing.assert_allclose(ratios, zones["fr"], atol=5e-4, rtol=0)
        np.testing.assert_allclose(precision, zones["fr_precision"], atol=5e-4, rtol=0)


def test_zone_auc_equals_taihes_and_huoxis():
    for _, zones in printed("taihe_zones").groupby(["model", "n_zones"]):
        *_, auc = zone_measures(zones["cells"].to_numpy(), zones["events"].to_numpy())
        np.testing.assert_allclose(auc, zones["auc_recomputed"], atol=1e-6)
        np.testing.assert_allclose(auc, zones["auc"][is_sound(zones, "auc")], atol=5e-4, rtol=0)
    for _, zones in printed("huoxi_zones").groupby("model"):
        *_, auc = zone_measures(zones["area_percent"].to_numpy(), zones["events"].to_numpy())
        np.testing.assert_allclose(auc, zones["auc_recomputed"], atol=1e-4)


def scored_rows(seed, size=200):
    random = np.random.default_rng(seed)
    slid, weights = np.arange(size) % 3 == 0, random.uniform(0.1, 5, size)
    index = np.round(np.clip(random.normal(0.4 + 0.2 * slid, 0.2), 0, 1), 1).astype(np.float32)
    columns = {"score_weight": weights, "area": weights, "cluster": random.integers(0, 9, size)}
    return index, pd.DataFrame({"label": slid, **columns})


@given(st.integers(0, 1000))
def test_measures_equal_scikit_learns_with_ties_and_weights(seed):
    index, rows = scored_rows(seed)
    found, slid = measure(index, rows, Ranking.of(index, rows), 0.5), rows["label"]
    balanced = rows["score_weight"] / rows.groupby("label")["score_weight"].transform("sum")
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(slid, index, sample_weight=balanced))
    error = metrics.root_mean_squared_error(slid, index, sample_weight=balanced)
    assert found["rmse"] == pytest.approx(error)
    for name, peer in (("kappa", metrics.cohen_kappa_score), ("mcc", metrics.matthews_corrcoef)):
        assert found[name] == pytest.approx(peer(slid, index > 0.5, sample_weight=balanced))


def test_the_bootstrap_equals_scoring_each_resample_afresh():
    (index, rows), draws = scored_rows(1), draw_blocks(9, seed=1)[:20]
    weights = draws[:, rows["cluster"]] * rows["score_weight"].to_numpy()
    slow = [metrics.roc_auc_score(rows["label"], index, sample_weight=each) for each in weights]
    np.testing.assert_allclose(resample(index, rows, draws).auc, slow)


def test_rank_tests_equal_scipys():
    scores = np.round(np.random.default_rng(2).normal([0, 0.3, 0.6], 0.5, (60, 3)), 1)
    found, peer = friedman(pd.DataFrame(scores)), stats.friedmanchisquare(*scores.T)
    assert (found["chi_square"], found["p_value"]) == pytest.approx(tuple(peer))
    differences = scores[:, 2] - scores[:, 0]
    peer = stats.wilcoxon(differences, method="approx")
    assert tuple(wilcoxon(differences).values()) == pytest.approx((-peer.zstatistic, peer.pvalue))


def test_five_folds_can_never_be_significant():
    assert wilcoxon(np.array([1.0, 2, 3, 4, 5]))["wilcoxon_p"] == 2 / 32


def test_zone_agreement_equals_cohens_kappa():
    first, second = np.array([1, 1, 2, 3, 3, 5]), np.array([1, 2, 2, 3, 5, 5])
    kappa = metrics.cohen_kappa_score(first, second)
    assert tuple(zone_agreement(first, second).values()) == pytest.approx((4 / 6, 5 / 6, kappa))
