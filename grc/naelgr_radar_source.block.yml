id: naelgr_radar_source
label: Radar Source
category: '[NAEL]'
flags: [python]

parameters:
- {id: sample_rate, label: Sample Rate (S/s), dtype: real, default: samp_rate}
- id: modulations
  label: Modulations
  dtype: string
  default: LFM Costas Barker Frank P1 P2 P3 P4 T1 T2 T3 T4 CW NLFM TriLFM
- {id: snr_db, label: SNR (dB), dtype: real, default: '0'}
- {id: noise_db, label: Noise Power (dBFS), dtype: real, default: '-40', hide: part}
- {id: spacing, label: Spacing (samples), dtype: int, default: '16000'}
- {id: pulses, label: "Pulses (0: no end)", dtype: int, default: '75'}
- {id: seed, label: Seed, dtype: int, default: '0', hide: part}
- {id: continuous, label: Always On, dtype: string, default: ''}
- {id: continuous_snr_db, label: Always-on SNR (dB), dtype: real, default: '-15', hide: part}

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ sample_rate > 0 }
- ${ -40 <= snr_db <= 100 }
- ${ -40 <= continuous_snr_db <= 100 }
- ${ -150 <= noise_db <= 20 }
- ${ 4000 <= spacing <= 10000000 }
- ${ pulses >= 0 }
- ${ seed >= 0 }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.radar_source(
        sample_rate=${sample_rate},
        modulations=${modulations},
        snr_db=${snr_db},
        noise_db=${noise_db},
        spacing=${spacing},
        pulses=${pulses},
        seed=${seed},
        continuous=${continuous},
        continuous_snr_db=${continuous_snr_db})
  callbacks:
  - set_sample_rate(${sample_rate})
  - set_snr_db(${snr_db})
  - set_continuous_snr_db(${continuous_snr_db})
  - set_noise_db(${noise_db})
  - set_spacing(${spacing})

documentation: |-
  Simulates radars, so that the module can be tried without a radio. Each modulation has one emitter with its own waveform and frequency, and the emitters take turns. It plays as fast as it is read, so with no end it needs a Throttle.

  Output: complex samples. A sent tag on each pulse's first sample says what it is.

  Modulations: names separated by spaces or commas.
  SNR: a pulse's power over the noise in the whole band.
  Spacing: from the start of one pulse to the start of the next.
  Pulses: how many to play; 0 plays for ever.
  Seed: picks the waveforms, the frequencies and the noise.
  Always On: radars that never stop, from LFM, TriLFM, Frank, P4, BPSK, Costas and Stepped.

file_format: 1
