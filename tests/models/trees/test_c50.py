"""C5.0 against the stored outputs of R's C50, and against Quinlan's worked examples."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from tree_oracles import SEEDS, stored
from tree_tables import split_table

from landslip.models.trees import C50
from landslip.models.trees.c50_pruning import confidence_of, expected_errors

QUINLAN = stored("c50")
every_table = pytest.mark.parametrize(
    ("kind", "subset"),
    [
        ("numeric", True),
        ("classed", True),
        ("categorical", True),
        ("categorical", False),
        ("mixed", True),
        ("mixed", False),
        ("large", True),
    ],
)


@every_table
def test_one_tree_labels_as_quinlans_program_does_and_cart_does_not(kind, subset):
    ours, carts = [], []
    for seed in SEEDS:
        packed = bytes.fromhex(QUINLAN[f"{kind}-{seed}-{subset}"]["labels"])
        expected = np.unpackbits(np.frombuffer(packed, np.uint8))
        table, labels, held_out, _ = split_table(kind, seed)
        ours.append(C50(1, subset=subset).fit(table, labels).predict(held_out) == expected)
        table, labels, held_out, _ = split_table(kind, seed, one_hot=True)
        cart = DecisionTreeClassifier(min_samples_leaf=2, ccp_alpha=0.003, random_state=0)
        carts.append(cart.fit(table, labels).predict(held_out) == expected)
    assert np.mean(ours) >= 0.95
    assert np.mean(carts) < 0.9


@every_table
def test_ten_trials_rank_held_out_rows_as_quinlans_program_does(kind, subset):
    gaps = []
    for seed in SEEDS:
        table, labels, held_out, truth = split_table(kind, seed)
        scores = C50(subset=subset).fit(table, labels).predict_proba(held_out)[:, 1]
        gaps.append(roc_auc_score(truth, scores) - QUINLAN[f"{kind}-{seed}-{subset}"]["auc"])
    assert np.abs(gaps).mean() < 0.02


@pytest.mark.parametrize(("cases", "rate"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_a_pure_leaf_expects_the_errors_of_quinlans_example(cases, rate):
    assert expected_errors(cases, 0, confidence_of(0.25)) / cases == pytest.approx(rate, abs=5e-4)


@pytest.fixture(scope="module")
def weather():
    outlook = "sunny sunny overcast rain rain rain overcast sunny sunny rain sunny overcast"
    columns = {
        "outlook": pd.Categorical([*outlook.split(), "overcast", "rain"]),
        "humidity": [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80],
        "windy": pd.Categorical(
            np.array(["no", "yes"])[[0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]]
        ),
    }
    labels = np.array(["stay", "play"])[[0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0]]
    return pd.DataFrame(columns), labels


def test_the_weather_table_gives_the_published_tree(weather):
    assert C50(1, subset=False).fit(*weather).rules().splitlines() == [
        "outlook = overcast: play (4/0)",
        "outlook = rain:",
        "|   windy = no: play (3/0)",
        "|   windy = yes: stay (2/0)",
        "outlook = sunny:",
        "|   humidity <= 75: play (2/0)",
        "|   humidity > 75: stay (3/0)",
    ]


def test_categories_are_matched_by_label(weather):
    table, labels = weather
    tree = C50(1).fit(table, labels)
    reordered = table.assign(
        outlook=table["outlook"].cat.set_categories(["sunny", "rain", "overcast"])
    )
    assert np.array_equal(tree.predict_proba(reordered), tree.predict_proba(table))


def test_an_unknown_category_stops_at_its_split(weather):
    table, labels = weather
    tree = C50(1, subset=False).fit(table, labels)
    foggy = table[:1].assign(outlook=pd.Categorical(["fog"]))
    assert tree.predict_proba(foggy)[0, 1] == pytest.approx(5 / 14)
    codes = np.array([[-1, 3, 40], [70, 70, 70], [0, 0, 0]], np.float32)
    assert tree.predictor_(codes) == pytest.approx([5 / 14] * 3)


def test_the_fast_path_follows_the_many_way_tree():
    table, labels, held_out, _ = split_table("large", 0)
    tree = C50(1).fit(table, labels)
    prior = labels.mean()

    def confidence(node, row):
        if node.branches:
            value = row[node.column]
            if node.branch_of is None:
                branch = node.branches[int(value > node.threshold)]
            else:
                code = list(table.iloc[:, node.column].cat.categories).index(value)
                branch = node.branches[node.branch_of[code + 1]]
            if branch.cases.any():
                return confidence(branch, row)
        return (node.cases[1] + prior) / (node.cases.sum() + 1)

    expected = [confidence(tree.trees_[0], row) for row in held_out.itertuples(index=False)]
    assert tree.predict_proba(held_out)[:, 1] == pytest.approx(expected, abs=1e-6)
    assert " in {" in tree.rules()


def test_a_lower_confidence_or_more_cases_give_a_smaller_tree():
    table, labels, *_ = split_table("mixed", 0)
    usual, doubting, coarse = (
        len(C50(1, **settings).fit(table, labels).rules().splitlines())
        for settings in ({}, {"confidence_factor": 0.01}, {"min_cases": 30})
    )
    assert max(doubting, coarse) < usual
