"""What the tracker reports of an emitter."""

from typing import Any

# Its fields in Hz and seconds, as docs/emitters.md gives them. It goes straight to PMTs and files.
Summary = dict[str, Any]

SUMMARY_FIELDS = (
    *("source", "emitter_id", "name", "pulses", "modulation", "confidence", "parameters"),
    *("center_frequency", "bandwidth", "duration", "frequencies"),
    *("continuous", "period"),
    *("pri", "pri_kind", "pri_min", "pri_max", "pri_levels", "group_offsets", "echo_delays"),
    *("peak_db", "scan_period", "beamwidth", "first_seen", "last_seen"),
    *("active", "merged_ids", "ambiguous"),
)


def final_ids(summaries: list[Summary]) -> dict[int, int]:
    """The emitter behind each id that a pulse may have been given. Strays' ids are not there."""
    own = {each["emitter_id"]: each["emitter_id"] for each in summaries}
    return own | {old: each["emitter_id"] for each in summaries for old in each["merged_ids"]}
