id: naelgr_scf_classifier
label: SCF Classifier
category: '[NAEL]'
flags: [python]

parameters:
- {id: device, label: Device, dtype: string, default: cpu, options: [cpu, cuda], option_labels: [CPU, CUDA GPU]}
- {id: model, label: Model File, dtype: file_open, default: '', hide: part}
- {id: sample_rate, label: Rate of Bare PDUs (S/s), dtype: real, default: '1', hide: part}
- {id: workers, label: Worker Processes, dtype: raw, default: None, hide: part}

inputs:
- {domain: message, id: pdus}

outputs:
- {domain: message, id: pdus, optional: true}

asserts:
- ${ sample_rate > 0 }

templates:
  imports: from gnuradio import naelgr
  make: naelgr.scf_classifier(model=${model}, device=${device}, sample_rate=${sample_rate}, workers=${workers})
  callbacks:
  - set_sample_rate(${sample_rate})

documentation: |-
  Names 4ASK, BPSK, QPSK, 8PSK, 16QAM, 32QAM, 64QAM, 128QAM, FSK, OOK, OFDM, LoRa, AM and FM, and measures their parameters. Noise and other constellations stay unknown.

  Input: PDUs from a NAEL Classifier, or bare PDUs of complex samples with 128 symbols or more.

  Output: the same PDUs. Those that it names get modulation, confidence and parameters, and are moved onto their carrier. Radar pulses pass untouched.

  Device: cpu, cuda or cuda:N.
  Model File: from naelgr train --recipe scfnet. Leave it empty for the shipped one.
  Rate of Bare PDUs: assumed for PDUs that have no sample_rate field.
  Worker Processes: as for the NAEL Classifier, with which they are shared.

file_format: 1
