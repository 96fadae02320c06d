"""`naelgr classify`."""

from ..analysis.recording import classify
from ..errors import InputError
from ..recognition.classifier import Stages
from ..recordings.fields import to_fields
from ..recordings.logs import json_line, readable_line
from ..recordings.opening import open_recording
from . import options
from .clipping import ClippingWarning
from .running import Arguments, complain


def main(arguments: Arguments) -> int:
    """A bad file is reported, and the rest are still labelled."""
    classifier = Stages(**options.stage_settings(arguments)).classifier()
    status, clipping = 0, ClippingWarning()
    for file in arguments.files:
        try:
            recording = open_recording(file, **options.file_settings(arguments))
            record = to_fields(classify(recording, classifier, arguments.offset))
        except (InputError, OSError) as error:
            complain(error)
            status = 1
        else:
            clipping.note(record["clipped"])
            print(
                json_line(record)
                if arguments.json
                else f"{recording.name}: {readable_line(record)}"
            )
    return status
