"""`naelgr evaluate`."""

from ..errors import InputError, in_range
from ..evaluation.comms import study_comms
from ..evaluation.emitters import study_emitters
from ..evaluation.report import write_report
from ..evaluation.study import study_protocols, study_recordings
from ..recognition.classifier import Stages
from ..recordings.opening import open_recording
from . import options
from .running import Arguments


def main(arguments: Arguments) -> int:
    """Measure a model on the simulated protocols, or on annotated recordings."""
    folder = arguments.output
    pulses = int(in_range("--pulses", arguments.pulses, 12, 20_000))
    seed = int(in_range("--seed", arguments.seed, 0))
    recordings = [
        open_recording(file, **options.file_settings(arguments)) for file in arguments.files
    ]
    classifier = Stages(**options.stage_settings(arguments)).classifier()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not arguments.overwrite:
        raise InputError(f"{folder} is not empty; choose another folder, or give --overwrite")
    if recordings:
        results = study_recordings(classifier, recordings)
    else:
        results = study_protocols(classifier, arguments.model, pulses, seed)
        results["emitters"] = study_emitters(classifier, pulses, seed)
        if classifier.comms:
            results["comms"] = study_comms(classifier, arguments.scf_model, pulses, seed)
    print(f"{write_report(results, folder)}\n\nThe whole report is {folder / 'report.md'}")
    return 0
