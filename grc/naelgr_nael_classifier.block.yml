id: naelgr_nael_classifier
label: NAEL Classifier
category: '[NAEL]'
flags: [python]

parameters:
- id: mode
  label: Deep Network (ARN)
  dtype: string
  default: adaptive
  options: [adaptive, never, always]
  option_labels: [When needed, Never, Always]
- {id: device, label: Device, dtype: string, default: cpu, options: [cpu, cuda], option_labels: [CPU, CUDA GPU]}
- {id: model, label: Model File, dtype: file_open, default: '', hide: part}
- {id: sample_rate, label: Rate of Bare PDUs (S/s), dtype: real, default: '1', hide: part}
- {id: workers, label: Worker Processes, dtype: raw, default: None, hide: part}

inputs:
- {domain: message, id: pdus}

outputs:
- {domain: message, id: pdus, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ mode in ('adaptive', 'never', 'always') }
- ${ sample_rate > 0 }

templates:
  imports: from gnuradio import naelgr
  make: naelgr.nael_classifier(model=${model}, device=${device}, mode=${mode}, sample_rate=${sample_rate}, workers=${workers})
  callbacks:
  - set_mode(${mode})
  - set_sample_rate(${sample_rate})

documentation: |-
  Names the modulation of each burst: LFM, NLFM, TriLFM, Costas, Barker, Frank, P1 to P4, T1 to T4, CW or unknown.

  Input: PDUs from a CWD Imager, or bare PDUs of complex samples that each hold one burst. A malformed PDU is logged and counted.

  Output: the same PDUs with modulation, confidence, arn_ran and parameters added. The status port counts bursts and lost samples.

  Deep Network: it normally runs only when noise may have spoiled the quick answer.
  Device: cpu, cuda or cuda:N.
  Model File: from naelgr train. Leave it empty for the shipped one.
  Rate of Bare PDUs: assumed for PDUs that have no sample_rate field.
  Worker Processes: how many other processes share the labelling. None means one, if there is a second core.

file_format: 1
