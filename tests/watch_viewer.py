"""Run the compiled viewer example, click about in its window, and tell what that shows."""

import importlib
import json
import sys
import time

from PyQt5 import QtCore, QtTest, QtWidgets

folder, pictures = sys.argv[1:]
sys.path.insert(0, folder)
application = QtWidgets.QApplication([])
example = importlib.import_module("pulse_viewer").pulse_viewer()
panel, seen = example.viewer.widget, {}
pulses, emitters = panel.pulse_table.model(), panel.emitter_table.model()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        QtTest.QTest.qWait(10)


def click(widget, place=None):
    """Through the window, so that only what is in sight can be clicked."""
    within = widget.mapTo(example, place or widget.rect().center())
    QtTest.QTest.mouseClick(example.windowHandle(), QtCore.Qt.LeftButton, pos=within)
    application.processEvents()


def click_row(table, row):
    click(table.viewport(), table.visualRect(table.model().index(row, 2)).center())


def column(model, number):
    return [model.index(row, number).data() for row in range(model.rowCount())]


def note(step):
    edges, counts = panel.trends.histogram.getData()
    seen[step] = {
        "title": panel.view.title.text(),
        "notes": panel.view.notes.text(),
        "plots": [plot.title for plot in panel.view.picture.plots],
        "bursts": column(pulses, 0),
        "labels": column(pulses, 2),
        "dots": [len(each.data) for each in panel.trends.dots.values()],
        "usual_interval": edges[counts.argmax()],
        "is_paused": panel.pause.isChecked(),
        "has_map": panel.view.gradient_map.isVisible()
        and panel.view.gradient_map.image is not None,
    }
    example.grab().save(f"{pictures}/{step}.png")


example.start()
example.show()
wait_until(lambda: emitters.rowCount() == 15 and pulses.rowCount() > 100)
click(panel.pause)
note("paused")
taken = example.source.nitems_written(0)
wait_until(lambda: example.source.nitems_written(0) > taken + 700_000)
note("still")
click_row(panel.pulse_table, 3)
note("row")
click(panel.map_switch, QtCore.QPoint(8, panel.map_switch.height() // 2))
note("no_map")
click_row(panel.emitter_table, 1)
note("emitter")
click(panel.everything)
click(panel.pause)
wait_until(lambda: column(pulses, 0)[0] != seen["paused"]["bursts"][0])
note("resumed")
dots, canvas = panel.trends.dots["frequency"], panel.trends.canvas
lowest = min(dots.points()[-40:-20], key=lambda point: point.pos().y())
seen["clicked"] = lowest.data().record.burst_id
click(canvas.viewport(), canvas.mapFromScene(dots.mapToScene(lowest.pos())))
note("dot")
example.stop()
example.wait()

tables = panel.pulse_table, panel.emitter_table
seen["emitters"] = column(emitters, 2)
seen["is_exposed"] = example.windowHandle().isExposed()
seen["faults"] = example.viewer.malformed + example.viewer.failures
seen["is_whole"] = panel.visibleRegion().boundingRect() == panel.rect()
seen["hidden_columns"] = [table.horizontalScrollBar().maximum() for table in tables]
print(json.dumps(seen))
