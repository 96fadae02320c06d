id: naelgr_recording_source
label: Recording Source
category: '[NAEL]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_open, default: ''}
- {id: sample_rate, label: Sample Rate (S/s), dtype: raw, default: None, hide: "${ 'part' if sample_rate is None else 'none' }"}
- {id: center_frequency, label: Center Frequency (Hz), dtype: raw, default: None, hide: part}
- id: format
  label: Format
  dtype: string
  default: ''
  options: ['', cf32, ci16, ci8, cu8, wav]
  option_labels: [From the file, cf32, ci16, ci8, cu8, WAV]
  hide: part
- {id: channel, label: Channel, dtype: raw, default: None, hide: part}
- {id: invert_spectrum, label: Invert Spectrum, dtype: bool, default: 'False', options: ['True', 'False'], option_labels: ['Yes', 'No'], hide: part}

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ sample_rate is None or sample_rate > 0 }
- ${ channel is None or channel >= 0 }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.recording_source(
        ${path},
        sample_rate=${sample_rate},
        center_frequency=${center_frequency},
        format=${format},
        channel=${channel},
        invert_spectrum=${invert_spectrum})

documentation: |-
  Plays a recording once: SigMF, raw cf32, ci16, ci8 or cu8, a File Meta Sink file or WAV.

  Output: complex samples, with rx_rate, rx_freq and rx_time tags as a UHD source gives them.

  Sample Rate, Center Frequency, Format: describe a raw file, and override what another says of itself. None takes the file's word.
  Channel: of a file with several, counted from 0.
  Invert Spectrum: undoes swapped I and Q.

file_format: 1
