id: naelgr_cwd_imager
label: CWD Imager
category: '[NAEL]'
flags: [python]

parameters:
- id: overload
  label: On Overload
  dtype: string
  default: wait
  options: [wait, drop]
  option_labels: [Wait (files), Drop (radios)]
- {id: model, label: Model File, dtype: file_open, default: '', hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {domain: message, id: pdus}
- {domain: message, id: status, optional: true}

asserts:
- ${ overload in ('wait', 'drop') }

templates:
  imports: from gnuradio import naelgr
  make: naelgr.cwd_imager(overload=${overload}, model=${model})
  callbacks:
  - set_overload(${overload})

documentation: |-
  Cuts out each tagged burst, centres it, filters it to its band and adds its Choi-Williams image.

  Input: the output of a Pulse Burst Tagger, live or from a File Meta Source, or of gr-fhss_utils' FFT Burst Tagger.

  Output: one PDU for each burst, with its measurements, image and samples. The status port counts bursts and lost samples.

  On Overload: what happens when the blocks downstream fall behind. Wait holds the source back, so that a file is analysed whole. Drop never does: bursts are shed, counted, and sent on with no samples and no label.
  Model File: the model whose image recipe to follow. Leave it empty for the shipped one.

file_format: 1
