id: naelgr_emitter_tracker
label: Emitter Tracker
category: '[NAEL]'
flags: [python]

parameters:
- {id: library, label: Library, dtype: file_open, default: ''}
- {id: path, label: List of Emitters, dtype: file_save, default: '', hide: part}
- {id: timeout, label: Forget After (s), dtype: real, default: '60'}
- {id: min_pulses, label: Least Pulses, dtype: int, default: '3', hide: part}
- {id: report_interval, label: Report Every (s), dtype: real, default: '1', hide: part}
- {id: model, label: Model File, dtype: file_open, default: '', hide: part}

inputs:
- {domain: message, id: pdus}

outputs:
- {domain: message, id: pdus, optional: true}
- {domain: message, id: emitters, optional: true}

asserts:
- ${ timeout > 0 }
- ${ min_pulses >= 1 }
- ${ report_interval > 0 }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.emitter_tracker(library=${library}, path=${path}, timeout=${timeout},
        min_pulses=${min_pulses}, report_interval=${report_interval}, model=${model})
  callbacks:
  - set_library(${library})
  - set_timeout(${timeout})

documentation: |-
  Sorts interleaved pulses into trains by frequency, width, modulation and timing.

  pdus: the same PDUs, each with an emitter_id.
  emitters: a dictionary for each emitter, with its pooled label, measurements, interval and name.

  Library: your YAML file of names and ranges. Leave it empty for no names.
  List of Emitters: a JSON file that is kept up to date. Leave it empty for none.
  Forget After: the silence, in the pulses' own time, that ends an emitter.
  Least Pulses: a smaller train is not reported.
  Model File: the NAEL Classifier's, if the library names a class from fine-tuning.

file_format: 1
