"""The names of a burst's fields, the same in tags, PDUs and logs."""

# In the order that logs give them.
RECORD_FIELDS = (
    "source",
    "burst_id",
    "start_offset",
    "end_offset",
    "start_time",
    "duration",
    "center_frequency",
    "bandwidth",
    "snr_db",
    "pwr_db",
    "noise_density",
    "sample_rate",
    "input_rate",
    "lead_in",
    "cut_short",
    "dropped",
    "modulation",
    "confidence",
    "arn_ran",
    "parameters",
    "emitter_id",
    "samples_file",
)
# What the imager measures, and the classifier may sharpen.
MEASURED_FIELDS = RECORD_FIELDS[
    RECORD_FIELDS.index("start_offset") : RECORD_FIELDS.index("cut_short")
]
# In PDUs only.
IMAGE, IMAGE_RECIPE, STREAM_ID, PIECE = "image", "image_recipe", "stream_id", "piece"
IMAGE_EXTENT = "image_extent"
PDU_ONLY = (IMAGE, IMAGE_RECIPE, IMAGE_EXTENT, STREAM_ID, PIECE)
