id: naelgr_pulse_viewer
label: QT GUI Pulse Viewer
category: '[NAEL]'
flags: [python, need_qt_gui]

parameters:
- {id: update_interval, label: Update Every (s), dtype: real, default: '0.25', hide: part}
- {id: history, label: Pulses Kept, dtype: int, default: '500'}
- {id: model, label: Model File, dtype: file_open, default: '', hide: part}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}

inputs:
- {domain: message, id: pdus}
- {domain: message, id: emitters, optional: true}

asserts:
- ${ 0.02 <= update_interval <= 60 }
- ${ 1 <= history <= 20000 }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.pulse_viewer(update_interval=${update_interval}, history=${history}, model=${model})
    ${gui_hint() % ('self.' + id + '.widget')}

documentation: |-
  Shows the latest pulse beside its fitted waveform, recent pulses' frequencies, levels and intervals, and tables of pulses and emitters. No stage waits for it.

  Click a pulse to pause and see it, or an emitter to see only its pulses.

  pdus: from a classifier or an Emitter Tracker.
  emitters: from an Emitter Tracker.

  Model File: the NAEL Classifier's. Leave it empty for the shipped one.

file_format: 1
