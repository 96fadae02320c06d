"""Run the compiled viewer example until its table is full, and tell what its window shows."""

import importlib
import json
import sys
import time

from PyQt5 import QtWidgets

folder, picture = sys.argv[1:]
sys.path.insert(0, folder)
application = QtWidgets.QApplication([])
example = importlib.import_module("pulse_viewer").pulse_viewer()
panel = example.viewer.widget
example.start()
example.resize(1100, 680)
example.show()
deadline = time.monotonic() + 60
while panel.table.rowCount() < 15 and time.monotonic() < deadline:
    application.processEvents()
    time.sleep(0.01)
example.stop()
example.wait()
example.grab().save(picture)
seen = {
    "is_exposed": example.windowHandle().isExposed(),
    "malformed": example.viewer.malformed,
    "caption": panel.caption.text(),
    "table": [panel.table.item(row, 2).text() for row in range(panel.table.rowCount())],
    "dots": len(panel.dots.data),
    "image": panel.image.image.shape,
    "gradient_map": panel.gradient_map.image.shape,
    "frequencies": panel.image.getViewBox().viewRange()[1],
}
print(json.dumps(seen))
