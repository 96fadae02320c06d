"""Absurd libraries, recipes and model cards are refused before they cost memory or time."""

import json

import numpy as np
import pytest
from capped import run_capped
from gnuradio.naelgr.errors import InputError
from gnuradio.naelgr.networks.model_file import SHIPPED_MODEL, write_tensors
from gnuradio.naelgr.tracking.library import read_library
from safetensors import safe_open

IMPORTS = """
from gnuradio.naelgr.errors import InputError
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.networks.model_file import read_card, read_scf_card
from gnuradio.naelgr.tracking.library import read_library
from gnuradio.naelgr.training.recipe import read_recipe
registry()
"""
REFUSALS = """
for file in sys.argv[1:]:
    try:
        {}(file)
        print("accepted")
    except InputError as error:
        print(error)
"""


def nested_aliases(first, each):
    lines = [f"a{n + 1}: &a{n + 1} {each.format(', '.join([f'*a{n}'] * 9))}" for n in range(9)]
    return "\n".join([f"a0: &a0 {first}", *lines])


YAML = [
    ("[" * 200_000, "nested up to 20"),
    ("{a: " * 50_000, "nested up to 20"),
    ("- " * 100_000, "nested up to 20"),
    ("- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(999)), "nested up to 20"),
    (nested_aliases("[x]", "[{}]"), "aliases written out"),
    (nested_aliases("{x: 1}", "{{<<: [{}]}}"), "aliases written out"),
    ("&a [*a]", "must follow"),
    ("? [a, b]\n: c", "must be text"),
    ("a: " + "1" * 20_000, "10,000 characters"),
    ("#" * 9_000_000, "larger than"),
]


def assert_refused(reader, files, causes):
    messages = run_capped(IMPORTS, REFUSALS.format(reader), *files).splitlines()
    for message, cause in zip(messages, causes, strict=True):
        assert cause in message


@pytest.mark.parametrize("reader", ["read_library", "read_recipe"])
def test_yaml(reader, tmp_path):
    compact = SHIPPED_MODEL.with_name("compact.yml").read_text()
    cases = (
        YAML
        + {
            "read_library": [
                ("- {name: a, pri: " + "1" * 9000 + " a b}", "not a duration"),
                ("- {name: a, code_length: " + "1" * 9000 + "}", "not a whole number"),
            ],
            "read_recipe": [
                (compact.replace("24, 2, 2, 2", "24, 2, 2000000, 2"), "repeats"),
                (compact.replace("650000", "650000000000"), "examples"),
                (compact.replace("seed: 0", "seed: 2024-13-01"), "month"),
            ],
        }[reader]
    )
    files = [tmp_path / f"{number}.yml" for number in range(len(cases))]
    for file, (text, _) in zip(files, cases, strict=True):
        file.write_text(text)
    assert_refused(reader, [*files, "/dev/zero"], [*(cause for _, cause in cases), "larger than"])


def test_ordinary_aliases_still_work(tmp_path):
    (tmp_path / "a.yml").write_text("- {name: a, pri: &p [1 ms, 2 ms]}\n- {name: b, pri: *p}")
    assert read_library(tmp_path / "a.yml").entries[1].ranges == {"pri": (1e-3, 2e-3)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"- name: a\n\tpri: 1 ms", r"line 2 is '\\tpri"),
        ("- name:\xa0a\n  pri: 1 ms".encode(), r"line 1 is '- name:\\xa0a"),
        ("- name: a\n  pri: 1 µs\n".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_faults_that_cannot_be_seen_are_shown(text, cause, tmp_path):
    (tmp_path / "a.yml").write_bytes(text)
    with pytest.raises(InputError, match=cause):
        read_library(tmp_path / "a.yml")


CARDS = {
    "nael": [
        ({"prn_early": [[24, 2, 10**9, 2]]}, "repeats"),
        ({"prn_early": [[24, 1, 1, 1]] * 5000}, "repeats"),
        ({"prn_early": [[8000, 30, 2, 2]]}, "weights"),
        ({"prn_early": [[24, 2, 2, 0]]}, "stride"),
        ({"prn_early": []}, "at least one"),
        ({"sc_channels": 10**15}, "channels"),
        ({"image": {"size": 512}}, "strides"),
        ({"classes": ["x"] * 100_000}, "classes"),
    ],
    "scfnet": [({"width": 10**9}, "width"), ({"classes": []}, "classes")],
}


@pytest.mark.parametrize(("kind", "reader"), [("nael", "read_card"), ("scfnet", "read_scf_card")])
def test_model_cards(kind, reader, tmp_path):
    with safe_open(SHIPPED_MODEL.with_stem(kind), "numpy") as shipped:
        card = json.loads(shipped.metadata()["naelgr"])
    texts = [
        json.dumps(card | change | {"layout": card.get("layout", {}) | change})
        for change, _ in CARDS[kind]
    ]
    files = [tmp_path / f"{number}.safetensors" for number in range(len(texts) + 1)]
    for file, text in zip(files, [*texts, "[" * 200_000], strict=True):
        write_tensors(file, {"x": np.zeros(1)}, {"naelgr": text})
    assert_refused(reader, files, [*(cause for _, cause in CARDS[kind]), "no valid model card"])
