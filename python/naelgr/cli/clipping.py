"""The commands' warning of an overdriven receiver."""

import logging


class ClippingWarning:
    """Given once in a run."""

    def __init__(self) -> None:
        self._is_given = False

    def note(self, is_clipped: bool) -> None:
        """Warn, if this is the first burst that is."""
        if is_clipped and not self._is_given:
            self._is_given = True
            logging.getLogger("naelgr").warning(
                "a burst reached full scale, so its level reads low and its shape is distorted. "
                "Such records are marked `clipped`; lower the receiver's gain"
            )
