"""Colours that tell labels and emitters apart, on white and on grey."""

from ..pdw import UNKNOWN

# The first differ most, since they go to the commonest labels.
PALETTE = (
    *("#1565d8", "#e6194b", "#2ca02c", "#f58220", "#911eb4", "#00b8c4", "#9a6324", "#f032e6"),
    *("#c9b500", "#000075", "#7fd13b", "#800000", "#ff9db5", "#00695c", "#b39dff", "#6b6b00"),
    *("#7ec8ff", "#ffbe7a", "#5fe0b0", "#222222"),
)
NAMELESS = "#aa9f80"


class LabelColours(dict[str, str]):
    """Each label takes the next colour when it is first looked up."""

    def __missing__(self, label: str) -> str:
        taken = len(self) - (UNKNOWN in self)
        self[label] = NAMELESS if label == UNKNOWN else PALETTE[taken % len(PALETTE)]
        return self[label]
