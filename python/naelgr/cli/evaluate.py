"""`naelgr evaluate`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError, in_range, one_of
from ..evaluation.comms import study_comms
from ..evaluation.emitters import study_emitters
from ..evaluation.field.chain import Chain, Runner
from ..evaluation.field.manifest import Entry, read_manifest, study_manifest
from ..evaluation.field.protocols import FIELD_PROTOCOLS, study_field
from ..evaluation.report import write_report
from ..evaluation.study import study_beyond, study_cued, study_recordings, study_streams
from ..recordings.opening import open_recording
from . import options
from .running import Arguments

_PROTOCOLS = ("cued", "stream", "beyond", "emitters", "comms", *FIELD_PROTOCOLS, "recordings")
_ALL_FIELD = "field"


def main(arguments: Arguments) -> int:
    """Measure a model on the simulated protocols, or on annotated recordings."""
    folder = arguments.output
    pulses = int(in_range("--pulses", arguments.pulses, 12, 20_000))
    seed = int(in_range("--seed", arguments.seed, 0))
    names = _chosen(arguments)
    manifest = _manifest(arguments) if "recordings" in names else []
    recordings = [
        open_recording(file, **options.file_settings(arguments)) for file in arguments.files
    ]
    chain = Chain(options.stage_settings(arguments), _blocks(arguments))
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not arguments.overwrite:
        raise InputError(f"{folder} is not empty; choose another folder, or give --overwrite")
    if recordings:
        results = study_recordings(chain.classifier, recordings)
    else:
        results = _simulated(arguments, chain, names, pulses, seed)
    if manifest:
        results["manifest"] = study_manifest(chain, manifest)
    print(f"{write_report(results, folder)}\n\nThe whole report is {folder / 'report.md'}")
    return 0


def _chosen(arguments: Arguments) -> list[str]:
    """The protocols to run, in their usual order."""
    asked = {one_of("--protocol", name, (*_PROTOCOLS, _ALL_FIELD)) for name in arguments.protocol}
    if arguments.files:
        if asked or arguments.blocks or arguments.recordings:
            raise InputError("annotated files cannot go with --protocol, --blocks or --recordings")
        return []
    if arguments.radar_only and "comms" in asked:
        raise InputError("--protocol comms cannot go with --radar-only")
    if not asked:
        asked = set(_PROTOCOLS) - ({"comms"} if arguments.radar_only else set())
    if _ALL_FIELD in asked:
        asked |= set(FIELD_PROTOCOLS)
    if arguments.recordings:
        asked.add("recordings")
    return [name for name in _PROTOCOLS if name in asked]


def _manifest(arguments: Arguments) -> list[Entry]:
    folder = arguments.recordings or os.environ.get("NAELGR_RECORDINGS")
    if not folder and arguments.protocol:
        raise InputError("--protocol recordings needs --recordings or NAELGR_RECORDINGS")
    return read_manifest(Path(folder).expanduser()) if folder else []


def _blocks(arguments: Arguments) -> Runner | None:
    if not arguments.blocks:
        return None
    from .replay import records_from_blocks  # the rest works without GNU Radio

    return partial(records_from_blocks, arguments)


def _simulated(
    arguments: Arguments, chain: Chain, names: list[str], pulses: int, seed: int
) -> dict[str, Any]:
    classifier = chain.classifier
    results: dict[str, Any] = {"pulses": pulses, "seed": seed}
    if "cued" in names:
        results |= study_cued(classifier, arguments.model, pulses, seed)
    studies: dict[str, Callable[[int, int], Any]] = {
        "stream": partial(study_streams, classifier),
        "beyond": partial(study_beyond, classifier),
        "emitters": partial(study_emitters, classifier),
        "comms": partial(study_comms, classifier, arguments.scf_model),
    }
    results |= {name: study(pulses, seed) for name, study in studies.items() if name in names}
    if field := [name for name in names if name in FIELD_PROTOCOLS]:
        results["field"] = study_field(chain, field, pulses, seed)
    return results
