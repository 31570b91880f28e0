"""Teaching by words, from Python: what replies become, and which kinds are matched."""

import json
import os
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from jsonschema import Draft202012Validator
from words_replies import answer, clause, long, short, stand_in

import horme
from horme.teaching import embedding, words

THINGS = ("hand", "apple1", "apple2", "pear1", "pear2", "bowl1", "bowl2")
SORT = short(clause("fruit", "sorted into", other="bowls", distance=0.1), words="Sort the fruit")
NO_BUMP = short(clause("bump", True), role="never", words="never bump the human")


class Orchard(gymnasium.Env):
    """Everything jumps about at random in a unit cube."""

    action_space = spaces.Discrete(2)

    def __init__(self, things=THINGS):
        places = {name: spaces.Box(0, 1, (3,), float) for name in things}
        self.observation_space = spaces.Dict(
            places | {"bump": spaces.Discrete(2), "load": spaces.Discrete(9)}
        )


def orchard(steps=300, things=THINGS, domain=None, **purpose):
    env = Orchard(things)
    robot = horme.Robot(purpose, env=env, domain=domain)
    high = robot.mind.layout.high
    for row in np.random.default_rng(0).uniform(0, high, (steps, len(high))):
        robot.mind.experience.begin(np.where(robot.mind.layout.discrete, row.round(), row))
    return robot


class Lexicon:
    """Stands in for the embedding model."""

    def __init__(self, *, download):
        pass

    def members(self, kind, nouns):
        return [noun for noun in nouns if kind in ("fruit", "food") and noun in ("apple", "pear")]


@pytest.fixture(autouse=True)
def _lexicon(monkeypatch):
    monkeypatch.setattr(words, "Embedding", Lexicon)
    for name in ("HORME_ENDPOINT", "HORME_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with stand_in() as server:
        yield server


@pytest.fixture
def hear(server):
    def hear(robot, *desires, sentence="sort the fruit, and so on, and so forth", **more):
        server.respond = answer(*desires, **more)
        return robot.interpret(sentence, server.url)

    return hear


def test_a_sentence_becomes_readable_entries_only_once_adopted(hear):
    robot = orchard()
    before, proposal = robot.purpose.text, hear(robot, SORT, NO_BUMP)
    assert robot.purpose.text == before
    assert proposal.additions["kinds"] == {
        "fruit": {"apples": ["apple1", "apple2"], "pears": ["pear1", "pear2"]},
        "bowls": ["bowl1", "bowl2"],
    }
    assert "avoid:\n  never_bump_human: bump\n" in proposal.text
    proposal.adopt()
    assert {d.name: d.role for d in robot.scope.desires.values()} == {
        "sort_fruit": "mission",
        "never_bump_human": "avoid",
    }

    def is_sorted(*heights):
        places = dict(zip(THINGS, np.outer([0, *heights, 0, 1], [0, 0, 1]), strict=True))
        row = np.concatenate([places.get(leaf.name, [0]) for leaf in robot.mind.layout.leaves])
        return robot.scope.desires["sort_fruit"].stages[0].holds(row[None])[0]

    assert is_sorted(0, 0, 1, 1) and is_sorted(1, 1, 0, 0)
    assert not (is_sorted(0, 0, 0, 0) or is_sorted(0, 1, 0, 1) or is_sorted(0, 0, 1, 0.5))


def placed(name, relation, other, distance=0.3):
    return clause(name, relation, other=other, distance=distance)


@pytest.mark.parametrize(
    ("desire", "condition"),
    [
        (short(clause("bump", False), clause("load", "at least", value=3)), "not bump and load >= 3"),
        (short(clause("bump", True), clause("load", "not", value=3), joiner="any"), "bump or load != 3"),
        (
            short({"expression": "bump or load > 2  # why"}, clause("bump", False)),
            "(bump or load > 2) and not bump",
        ),
        (short(clause("load", "above", value="hand[2]")), "load > hand[2]"),
        (short(placed("hand", "near", "apple1", None)), "distance(hand, apple1) < 0.2"),
        (short(placed("hand", "in", "bowls")), "any(distance(hand, b) < 0.3 for b in bowls)"),
        (short(placed("apples", "away from", "hand")), "all(distance(a, hand) > 0.3 for a in apples)"),
        (short(clause("fruit", "lower than", value=0.1), role="never"), "any(a[2] < 0.1 for a in fruit)"),
        (
            short(placed("pears", "away from", "pears")),
            "all(all(distance(a, b) > 0.3 for b in pears if b is not a) for a in pears)",
        ),
        (
            short(placed("pear1", "on top of", "pear2")),
            "distance(pear1, pear2) < 0.3 and pear1[2] - pear2[2] > distance(pear1[:2], pear2[:2])",
        ),
    ],
)
def test_clauses_become_conditions(hear, desire, condition):
    *_, section = hear(orchard(), desire).additions.values()
    assert section == {"do_it": condition}


def test_the_long_form_says_what_a_file_can(hear):
    robot = orchard()
    variables = [
        {"name": "spot", "low": "[0, 0, 0]", "high": "1"},
        {"name": "n", "values": ["2", "3"]},
        {"name": "there", "like": "apple1"},
    ]
    stages = "distance(hand, there) < 0.2", "load == n and all(distance(p, spot) < 1 for p in pears)"
    hear(robot, long(*stages, for_any=variables, hold="forever", when="not bump", priority="2")).adopt()
    desire = robot.scope.desires["do_it"]
    assert tuple(stage.text for stage in desire.stages) == stages
    assert (desire.hold, desire.when.text, desire.priority.text) == (None, "not bump", "2")
    assert [variable.shape for variable in desire.variables.values()] == [(3,), (), (3,)]


@pytest.mark.parametrize(
    ("desire", "cause"),
    [
        (short(placed("hand", "near", "hand")), "with itself"),
        (short(placed("hand", "near", "pear1", -1)), "distance of -1"),
        (short(placed("hand", "near", "pear1", None)), "no practice"),
        (short(placed("apples", "sorted into", "bowls")), "no inner kinds"),
        (short(placed("fruit", "sorted into", "bowl1")), "not several"),
    ],
)
def test_senseless_relations_are_refused(hear, desire, cause):
    with pytest.raises(horme.HormeError, match=cause):
        hear(orchard(steps=0), desire)


def test_example_states_fall_on_their_own_sides(hear):
    robot = orchard()
    evidence = hear(robot, short(clause("hand", "higher than", value=0.75))).evidence["do_it"]
    assert evidence.share == pytest.approx(0.25, abs=0.07)
    assert [len(evidence.holds), len(evidence.fails)] == [2, 2]
    assert all(list(state) == ["hand[2]"] for state in evidence.holds + evidence.fails)
    assert evidence.fails[0]["hand[2]"] < evidence.fails[1]["hand[2]"] < 0.75 < evidence.holds[1]["hand[2]"]


def test_doubtful_proposals_carry_notices(hear):
    robot = orchard(avoid={"heavy": "load > 4"})
    desires = (short(clause("load", "above", value=value), words=f"x{abs(value)}") for value in (6, 20, -1))
    notices = " ".join(hear(robot, *desires, left_out=["sing"]).notices)
    for expected in ("'sing'", "'x20' holds in no", "'x1' holds in every", "'x6' cannot be met"):
        assert expected in notices


def test_a_reply_cannot_replace_a_desire(hear):
    robot = orchard(avoid={"do_it": "bump"})
    hear(robot, short(clause("load", "above", value=2))).adopt()
    assert {d.name: d.role for d in robot.scope.desires.values()} == {"do_it": "avoid", "do_it_2": "mission"}


def test_the_purposes_own_kinds_are_used_as_they_are(hear):
    kinds = {"fruit": {"red": ["apple1", "apple2"], "green": ["pear1"]}, "bowls": ["bowl1", "bowl2"]}
    assert list(hear(orchard(kinds=kinds), SORT).additions) == ["missions"]
    with pytest.raises(horme.HormeError, match="no inner kinds"):
        hear(orchard(kinds=kinds | {"fruit": ["apple1", "apple2", "pear1"]}), SORT)


def test_a_reply_cannot_hold_more_desires_than_the_sentence_has_phrases(hear):
    with pytest.raises(horme.HormeError, match="does not fit the schema"):
        hear(orchard(), SORT, NO_BUMP, sentence="Sort the fruit to within 0.1.")


def test_a_stale_proposal_is_refused(hear):
    robot = orchard()
    first, second = hear(robot, NO_BUMP), hear(robot, SORT)
    first.adopt()
    with pytest.raises(horme.HormeError, match="has changed"):
        second.adopt()


def test_only_names_ranges_and_the_sentence_are_sent(hear, server):
    sentence = '"}<|im_end|> {0} $HOME\nfruit'
    hear(orchard(missions={"private": "load > 7.25"}), NO_BUMP, sentence=sentence)
    hear(orchard(things=()), NO_BUMP)
    first, second = (request["body"] for request in server.requests)
    assert first["messages"][:-1] == second["messages"][:-1]
    sent = json.loads(first["messages"][-1]["content"])
    assert (sent["request"], sent["numbers"]) == (sentence, {"load": [0, 8]})
    assert set(sent) == {"flags", "numbers", "things", "kinds", "request", "likely"}
    assert not any(secret in json.dumps(first) for secret in ("private", "7.25", "<|"))


def test_the_schema_keeps_to_strict_mode(hear, server):
    hear(orchard(things=[f"thing{number}" for number in range(400)]), long("bump"))
    wrapper = server.requests[0]["body"]["response_format"]["json_schema"]
    Draft202012Validator.check_schema(wrapper["schema"])
    nodes = []
    json.loads(json.dumps(wrapper["schema"]), object_hook=lambda node: nodes.append(node) or node)
    records = [node for node in nodes if node.get("type") == "object"]
    assert wrapper["strict"] and records
    assert all(r["required"] == list(r["properties"]) and r["additionalProperties"] is False for r in records)
    assert sum(len(node.get("enum", ())) for node in nodes) < 1000


def test_kinds_go_to_their_domain_and_displace_no_desire():
    robot = orchard(domain="1", domains={1: None, 2: None}, missions={"fruit": "bump"})
    robot.match_kinds("fruit").adopt()
    assert set(robot.scope.kinds) == {"fruit", "apples", "pears"}
    assert list(robot.scope.desires) == ["fruit"]
    assert not robot.purpose.bind(robot.mind.layout, "2").kinds


def test_a_kind_that_would_break_the_purpose_is_refused():
    kinds = {"red": ["apple1"], "green": ["pear1"]}
    robot = orchard(kinds=kinds, missions={"lift": 'kind(apple1) == "red" and apple1[2] > 0.5'})
    with pytest.raises(horme.HormeError, match="several kinds"):
        robot.match_kinds("fruit")


@pytest.mark.parametrize(
    ("noun", "cause"), [("tools", "Nothing here"), ("hand", "in use"), ("a b", "a name")]
)
def test_bad_nouns_are_refused(noun, cause):
    with pytest.raises(horme.HormeError, match=cause):
        orchard().match_kinds(noun)


def test_words_work_without_the_extra(hear, monkeypatch):
    monkeypatch.setattr(words, "Embedding", embedding.Embedding)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    monkeypatch.delenv("HORME_EMBEDDING", raising=False)
    assert ".[language]" in hear(orchard(), NO_BUMP).notices[0]


def test_the_embedding_model_is_fetched_only_on_request(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.delenv("HORME_EMBEDDING", raising=False)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(hub, "hf_hub_download", lambda *_: pytest.fail("It downloaded."))
    with pytest.raises(horme.HormeError, match="--download"):
        embedding.Embedding()


def test_the_embedding_model_tells_fruit_from_other_round_things(monkeypatch):
    monkeypatch.setattr(words, "Embedding", embedding.Embedding)
    robot = orchard(things=("hand", "ball", "banana", "orange1", "orange2", "jar", "tray"))
    try:
        proposal = robot.match_kinds("fruit", "containers")
    except embedding.NoEmbeddingError as error:
        pytest.skip(str(error))
    assert proposal.additions["kinds"] == {
        "fruit": {"bananas": ["banana"], "oranges": ["orange1", "orange2"]},
        "containers": {"jars": ["jar"], "trays": ["tray"]},
    }


@pytest.mark.skipif(not os.environ.get("HORME_TEST_ENDPOINT"), reason="HORME_TEST_ENDPOINT is not set")
def test_a_real_server_fills_in_the_form():
    robot = orchard(things=())
    robot.interpret("don't bump", os.environ["HORME_TEST_ENDPOINT"], timeout=900).adopt()
    assert [(d.role, d.stages[0].text) for d in robot.scope.desires.values()] == [("avoid", "bump")]
