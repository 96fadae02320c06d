"""The chain's speed with and without the viewer."""

import os
import tempfile
import threading
import time

import numpy as np
from flowgraphs import chain, file_source
from gnuradio import naelgr
from gnuradio.naelgr.simulation import protocols
from measuring import row, seed, table
from PyQt5 import QtCore, QtWidgets


def seconds(application, file, is_viewed):
    tracker = naelgr.emitter_tracker()
    flowgraph, _ = chain(file_source(file), tracker)
    if is_viewed:
        viewer = naelgr.pulse_viewer()
        flowgraph.msg_connect(tracker, "pdus", viewer, "pdus")
        flowgraph.msg_connect(tracker, "emitters", viewer, "emitters")
        viewer.widget.show()

    def run():
        flowgraph.run()
        QtCore.QMetaObject.invokeMethod(application, "quit", QtCore.Qt.QueuedConnection)

    began = time.perf_counter()
    threading.Thread(target=run).start()
    application.exec()
    return time.perf_counter() - began


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application, samples = QtWidgets.QApplication([]), protocols.stream(seed("viewer"), 2400, 0)[0]
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file)
        runs = [[seconds(application, file.name, on) for on in (False, True)] for _ in range(5)]
    alone, viewed = len(samples) / np.median(runs, axis=0) / 1e6
    table("Chain and tracker", "Measured")
    row("Alone", f"{alone:.1f} MS/s")
    row("With the viewer", f"{viewed:.1f} MS/s")
