"""Hand the viewer PDUs from other blocks, and tell what it shows of each."""

import json
import time

import numpy as np
import pmt
from gnuradio import naelgr
from gnuradio.naelgr.blocks.pmts import to_pmt
from PyQt5 import QtCore, QtTest, QtWidgets
from signals import chirp, stream

application = QtWidgets.QApplication([])
viewer = naelgr.pulse_viewer(update_interval=0.02)
panel, table, seen = viewer.widget, viewer.widget.pulse_table, {}
panel.show()


def progress():
    return table.model().rowCount(), viewer.malformed


pulse = stream(3000, (500, chirp(), 0.1, 10))
for name, fields, samples in (
    ("bare", {}, pulse),
    ("labelled", {"modulation": "<b>mine</b>", "confidence": 0.7, "sample_rate": 1e6}, pulse),
    ("dropped", {"burst_id": 7, "dropped": True}, pulse[:0]),
    ("bad fields", {"duration": -1.0}, pulse),
    ("bad samples", {}, pulse * np.float32("nan")),
):
    before = progress()
    viewer.handle_pdus(pmt.cons(to_pmt(fields), to_pmt(samples)))
    deadline = time.monotonic() + 30
    while progress() == before:
        assert time.monotonic() < deadline, name
        QtTest.QTest.qWait(10)
    row = table.visualRect(table.model().index(0, 0)).center()
    QtTest.QTest.mouseClick(table.viewport(), QtCore.Qt.LeftButton, pos=row)
    panel.pause.setChecked(False)
    seen[name] = panel.view.title.text(), len(panel.view.picture.plots)
panel.grab()  # paints the tables
seen |= {"malformed": viewer.malformed, "failures": viewer.failures}
print(json.dumps(seen | {"legend": panel.trends.legend.text()}))
