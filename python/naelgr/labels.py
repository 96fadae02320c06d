"""The names that a burst can be given."""

PAPER_LABELS = ("LFM", "Costas", "Barker", "Frank", "P1", "P2", "P3", "P4", "T1", "T2", "T3", "T4")
RADAR_LABELS = (*PAPER_LABELS, "CW", "NLFM", "TriLFM")
COMMS_LABELS = ("4ASK", "BPSK", "QPSK", "8PSK", "16QAM", "32QAM", "64QAM", "128QAM")
UNKNOWN = "unknown"
