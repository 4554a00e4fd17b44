"""Constraints and alerts."""

from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import streameval as se
from streameval import constraints as rules
from streameval.tracking.findings import in_cluster

pytestmark = pytest.mark.engine

ATTRIBUTES = {
    "a": {"team": "x", "cost": 0.1},
    "b": {"team": "x", "cost": 0.2},
    "c": {"team": "y"},
    "e": {"team": "y", "cost": 5},
    "f": {"team": "y"},
}


def two_clusters(*constraints, attributes=ATTRIBUTES):
    """A triangle abc with d hanging on c; a pair ef; and n, which is noise."""
    partition = dict.fromkeys("abcd", 0) | dict.fromkeys("ef", 1)
    monitor = se.Monitor(se.Given(partition), constraints=constraints, attributes=attributes)
    monitor.add_edges_from([*combinations("abc", 2), ("c", "d"), ("e", "f"), ("f", "n")])
    return monitor


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        (rules.Size(at_least=3), [(1, "ef", 2)]),
        (rules.Size(at_most=4), []),
        (rules.Total("cost", at_most=0.3), [(1, "ef", 5)]),  # 0.1 + 0.2 is within it
        (rules.Clusters(at_most=1), [(None, "", 2)]),
        (rules.Imbalance(at_most=1.5), [(None, "", 2)]),
        (rules.Density(at_least=0.7), [(0, "abcd", 4 / 6)]),
        (rules.Linked(at_least=0.5), [(0, "d", 1 / 3)]),
        (rules.Uniform("team"), [(0, "c", 2)]),
        (rules.NotAlone("team"), [(0, "c", None)]),
        (rules.Together("a", "e"), [(None, "ae", None)]),
        (rules.Together("f", "n"), [(None, "fn", None)]),
        (rules.Together("a", "absent"), []),
        (rules.Apart("a", "d"), [(0, "ad", None)]),
        (rules.Apart("f", "n"), []),
    ],
)
def test_each_constraint(constraint, expected):
    violations = two_clusters(constraint).report().violations
    assert [(one.cluster, "".join(one.vertices), one.found) for one in violations] == expected


def test_only_clusters_that_changed_are_checked(monkeypatch):
    checked = []

    def spy(constraint, cluster):
        checked.append("".join(cluster.members))
        return in_cluster(constraint, cluster)

    monkeypatch.setattr("streameval.tracking.violations.in_cluster", spy)
    monitor = two_clusters(rules.Size(at_least=3))
    monitor.report()
    checked.clear()
    monitor.add_edges_from([("a", "d"), ("e", "f"), ("a", "e")])
    assert len(monitor.report().violations) == 1
    assert checked == ["abcd"]


def test_verify_notices_a_fault_in_the_checks_of_constraints(monkeypatch):
    monkeypatch.setattr("streameval.tracking.findings.WEIGHT_TOLERANCE", 0.5)
    with pytest.raises(se.VerificationError, match="size at most 3"):
        two_clusters(rules.Size(at_most=3)).verify()


def test_a_constraint_of_a_new_kind_is_refused_but_a_variant_of_a_known_one_is_watched():
    class Even(rules.Constraint):
        pass

    class Small(rules.Size):
        pass

    with pytest.raises(se.SettingError, match="cannot watch the class Even"):
        se.Monitor(constraints=[Even()])
    copy = se.Monitor.from_bytes(two_clusters(Small(at_most=3)).to_bytes())
    assert {violation.constraint for violation in copy.violations()} == {"size at most 3"}


def test_an_edge_that_goes_while_its_end_is_briefly_elsewhere_is_noticed():
    monitor = se.Monitor(se.Given(dict.fromkeys("abc", 0)), constraints=[rules.Density(at_least=1)])
    monitor.add_edges_from(combinations("abc", 2))
    assert monitor.violations() == ()
    monitor.assign("a", None)
    assert monitor.coverage == 1 / 3
    monitor.remove_edge("a", "b")
    monitor.assign("a", 0)
    assert [violation.found for violation in monitor.violations()] == [2 / 3]


def test_attributes_from_a_data_frame_and_a_misspelt_one():
    frame = pd.DataFrame.from_dict(ATTRIBUTES, orient="index")
    assert two_clusters(rules.Total("cost", at_most=1), attributes=frame).violations()[0].found == 5
    with pytest.raises(se.SettingError, match=r"no values of 'teem' \(did you mean 'team'"):
        two_clusters(rules.Uniform("teem"))
    with pytest.raises(se.SettingError, match="needs a number"):
        two_clusters(rules.Total("team", at_most=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("constraints:\n- sise: {at_most: 3}", "line 2: .*did you mean 'size'"),
        ("constraints:\n- size: {at_most: 3}\n- density: {at_least: 2}", "line 3: .*from 0 to 1"),
        ("constraints:\n- apart: [a]", "line 2: apart takes two vertices"),
        ("constraints:\n- size: {at_most: many}", "line 2: at_most must be a valid number"),
    ],
)
def test_mistakes_in_a_file_of_constraints(text, message):
    Path("c.yaml").write_text(text)
    with pytest.raises(se.InputError, match=message):
        se.read_constraints("c.yaml")


def states(rule, percentages):
    """Give coverage these values, ten seconds apart. Return F, R or a dot for each report."""
    monitor = se.Monitor(se.Given({"a": 0, "b": 0}), alerts=[rule])
    letters = ""
    for index, percentage in enumerate(percentages):
        monitor.advance(10 * index)
        monitor.set_weight("a", "b", percentage or 0)
        monitor.set_weight("b", "c", 0 if percentage is None else 100 - percentage)
        letters += "".join(alert.state[0].upper() for alert in monitor.report().alerts) or "."
    return letters


@pytest.mark.parametrize(
    ("rule", "percentages", "expected"),
    [
        ("coverage < 0.5", [60, 40, 30, 50, 40], ".F.RF"),
        ("coverage<=.5", [60, 50, 51], ".FR"),
        ("coverage < 0.5 for 2", [40, 60, 40, 40, 40, 60], "...F.R"),
        ("coverage < 0.5 for 20s", [40, 40, 40, 60], "..FR"),
        ("coverage < 0.5 until 0.7", [40, 60, 40, 69, 70], "F...R"),
        ("coverage > 0.5 for 2 reports until 0.2", [60, 60, 30, 20], ".F.R"),
        ("coverage < 0.5", [None, 40, None, None, 60], ".F..R"),
        ("coverage < 0.5 for 2", [40, None, 40, 40], "...F"),
        ("coverage falls 0.1", [30, 20, 15], ".FR"),
        ("coverage rises by 50% over 2", [20, 25, 30, 30], "..FR"),
        ("born", [50, 50, None, 50], "FR.F"),
        ("died > 1", [50, None], ".."),
    ],
)
def test_one_firing_and_one_resolved_for_each_episode(rule, percentages, expected):
    assert states(rule, percentages) == expected


def test_an_alert_on_one_constraint():
    constraints = [rules.Size(at_least=5), rules.Apart("a", "b", name="rivals")]
    monitor = se.Monitor(constraints=constraints, alerts=["violated rivals", "violated size"])
    monitor.add_edges_from(combinations("bcd", 2))
    assert monitor.report().alerts == (se.Alert("violated size", "firing", 1),)
    monitor.add_edges_from([("a", v) for v in "bcd"])
    assert monitor.report().alerts == (se.Alert("violated rivals", "firing", 1),)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("modularty < 0.1", "did you mean 'modularity'"),
        ("modularity", "needs a test"),
        ("modularity < 0.1 for ever", "cannot be read"),
        ("__import__('os').getpid() > 0", "cannot be read"),
        ("modularity < 0.3 until 0.2", "safe side"),
        ("ari < 0.5", "needs true groups"),
        ("violations", "needs constraints"),
        ("violated size", "names no constraint"),
    ],
)
def test_a_mistake_in_a_rule_is_caught_at_the_start(rule, message):
    with pytest.raises(se.SettingError, match=message):
        se.Monitor(alerts=[rule])
