id: naelgr_pulse_burst_tagger
label: Pulse Burst Tagger
category: '[NAEL]'
flags: [python]

parameters:
- {id: sample_rate, label: Sample Rate (S/s), dtype: real, default: samp_rate}
- {id: center_frequency, label: Center Frequency (Hz), dtype: real, default: '0'}
- {id: false_alarms_per_hour, label: False Alarms an Hour, dtype: real, default: '1'}
- {id: settling_time, label: Settling Time (s), dtype: real, default: '0', hide: part}
- {id: source, label: Source Name, dtype: string, default: '', hide: part}
- {id: min_duration, label: Shortest Burst (s), dtype: raw, default: None, category: Limits, hide: part}
- {id: max_duration, label: Longest Burst (s), dtype: raw, default: None, category: Limits, hide: part}
- {id: min_snr_db, label: Lowest SNR (dB), dtype: raw, default: None, category: Limits, hide: part}
- {id: max_snr_db, label: Highest SNR (dB), dtype: raw, default: None, category: Limits, hide: part}
- {id: ignore_bands, label: Ignored Bands (Hz), dtype: raw, default: '[]', category: Limits, hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {domain: stream, dtype: complex}
- {domain: message, id: status, optional: true}

asserts:
- ${ sample_rate > 0 }
- ${ 1e-6 <= false_alarms_per_hour <= 1e7 }
- ${ settling_time >= 0 }
- ${ min_duration is None or min_duration >= 0 }
- ${ max_duration is None or max_duration >= (min_duration or 0) }
- ${ min_snr_db is None or max_snr_db is None or min_snr_db <= max_snr_db }
- ${ all(len(band) == 2 and band[0] <= band[1] for band in ignore_bands) }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.pulse_burst_tagger(
        sample_rate=${sample_rate},
        center_frequency=${center_frequency},
        false_alarms_per_hour=${false_alarms_per_hour},
        min_duration=${min_duration},
        max_duration=${max_duration},
        min_snr_db=${min_snr_db},
        max_snr_db=${max_snr_db},
        ignore_bands=${ignore_bands},
        settling_time=${settling_time},
        source=${source})
  callbacks:
  - set_sample_rate(${sample_rate})
  - set_center_frequency(${center_frequency})
  - set_false_alarms_per_hour(${false_alarms_per_hour})
  - set_duration_limits(${min_duration}, ${max_duration})
  - set_snr_limits(${min_snr_db}, ${max_snr_db})
  - set_ignore_bands(${ignore_bands})

documentation: |-
  Finds bursts in time and frequency, against a noise floor that it learns for each frequency, and tags them. Connect it to a CWD Imager.

  Input: complex samples. Their rx_rate, rx_freq and rx_time tags override the parameters. Behind a decimating or translating filter the tags are converted first.

  Output: the same samples and tags. new_burst and gone_burst tags hold each burst's measurements, and burst is true while any burst is on. The status port counts bursts and lost samples.

  Sample Rate, Center Frequency: of this block's input, behind any filter.
  False Alarms an Hour: how many bursts noise alone may cause. More finds weaker pulses.
  Settling Time: passed over after each retune.
  Source Name: copied into each record.
  Limits: bursts outside them are left out; None sets no limit. Ignored Bands is a list such as [(433.8e6, 434e6)].

file_format: 1
