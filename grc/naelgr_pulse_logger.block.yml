id: naelgr_pulse_logger
label: Pulse Logger
category: '[NAEL]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_save, default: ''}
- {id: console, label: Print, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['Yes', 'No']}
- {id: keep_samples, label: Keep Samples, dtype: bool, default: 'False', options: ['True', 'False'], option_labels: ['Yes', 'No'], hide: part}
- {id: recording, label: Annotated Recording, dtype: file_open, default: '', hide: part}

inputs:
- {domain: message, id: pdus}

asserts:
- ${ not path or path.lower().endswith(('.jsonl', '.ndjson', '.csv', '.sigmf-meta')) }
- ${ bool(path) or not keep_samples }

templates:
  imports: from gnuradio import naelgr
  make: naelgr.pulse_logger(${path}, console=${console}, keep_samples=${keep_samples}, recording=${recording})
  callbacks:
  - set_console(${console})

documentation: |-
  Prints and stores a record for each burst.

  Input: PDUs from a NAEL Classifier or a CWD Imager.

  File: a .jsonl or .csv file, which is added to, or a new .sigmf-meta file. Leave it empty to store nothing.
  Print: a readable line for each burst.
  Keep Samples: store each burst as a SigMF recording, in a folder beside the file.
  Annotated Recording: the recording that a .sigmf-meta file describes. Leave it empty if a File Sink writes the .sigmf-data file.

file_format: 1
