"""What the tracker reports of an emitter."""

from typing import Any

# Its fields in Hz and seconds, as docs/emitters.md gives them. It goes straight to PMTs and files.
Summary = dict[str, Any]
