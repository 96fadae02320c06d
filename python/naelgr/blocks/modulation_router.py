"""The block that sorts PDUs onto ports."""

from collections.abc import Iterator, Sequence

import pmt

from ..errors import InputError
from .faults import reading_input
from .pmts import chosen_fields, symbol
from .routes import ROUTED_FIELDS, Route, RouteSpec
from .scheduler import Pdu, PduBlock

_REST = symbol("rest")


class modulation_router(PduBlock):
    """Sends each PDU to `out0`, `out1`, ... by the first route that takes it, or else to `rest`.

    A route is a label, a list of labels, or a dictionary with any of `labels`, `min_confidence`,
    and the pairs `frequency`, `bandwidth` (Hz) and `duration` (s), whose ends may be None.
    """

    def __init__(self, routes: Sequence[RouteSpec] = ()) -> None:
        self._routes = _parsed(routes)
        super().__init__("modulation_router")
        self._ports = [symbol(f"out{index}") for index in range(len(self._routes))]
        for port in (*self._ports, _REST):
            self.message_port_register_out(port)

    def set_routes(self, routes: Sequence[RouteSpec]) -> None:
        """Change the conditions. The number of routes stays."""
        if len(routes) != len(self._ports):
            raise InputError(f"this router has {len(self._ports)} routes, not {len(routes)}")
        self._routes = _parsed(routes)

    def process(self, pdus: Iterator[Pdu]) -> None:
        for meta, data, _ in pdus:
            try:
                with reading_input():
                    fields = chosen_fields(meta, ROUTED_FIELDS)
                    taken = zip(self._routes, self._ports, strict=True)
                    port = next((port for route, port in taken if route.takes(fields)), _REST)
                self.message_port_pub(port, pmt.cons(meta, data))
            except Exception as error:
                self.report(error, "PDU")


def _parsed(routes: Sequence[RouteSpec]) -> list[Route]:
    if not isinstance(routes, list | tuple):
        raise InputError(f"routes must be a list, with one entry for each port, not {routes!r}")
    return [Route(spec) for spec in routes]
