# Every condition, alias and way to write a range. The decoys each fail one condition.
- name: Kystvakt Ø
  modulation: [LFM, NLFM]
  frequency: 9.401 GHz
  sweep: 4 MHz ± 10%
  duration: 11 to 13 us
  prf: 1 kHz
  pri_kind: [fixed, jittered]
  notes: Any text.
- name: Limper
  modulation: Barker
  center_frequency: {min: 9397.5 MHz, max: 9398.5 MHz}
  code_length: 13
  chip_rate: 250 kHz ± 10 kHz
  pulse_width: 52 us
  pri_kind: staggered
  pri_levels: [900 us, 600 us, 750 us]
- name: Hopper
  hop_spacing: 190-210 kHz
  bandwidth: [0.8 MHz, 2 MHz]
  pri: 0.0008
- {name: Stepper, modulation: T1, segments: 5}
- {name: Altimeter, period: 100 us, sweep: 1 MHz}
- {name: Link A, modulation: QPSK, symbol_rate: 1.25 MHz}
- {name: Link B, symbol_rate: 1.2e6 to 1.3e6}

- {name: Decoy modulation, modulation: Frank, code_length: 13}
- {name: Decoy frequency, modulation: Barker, frequency: 9.403 GHz}
- {name: Decoy bandwidth, modulation: Costas, bandwidth: 5 to 6 MHz}
- {name: Decoy prf, modulation: Costas, prf: 1 kHz}
- {name: Decoy pri, modulation: Costas, pri: 900 us}
- {name: Decoy pri_kind, modulation: Barker, pri_kind: fixed}
- {name: Decoy pri_levels, modulation: Barker, pri_levels: [500 us, 750 us, 1 ms]}
- {name: Decoy sweep, modulation: LFM, sweep: 2 MHz}
- {name: Decoy period, modulation: LFM, period: 200 us}
- {name: Decoy chip_rate, modulation: Barker, chip_rate: 300 kHz}
- {name: Decoy code_length, modulation: Barker, code_length: 11}
- {name: Decoy hop_spacing, modulation: Costas, hop_spacing: 250 kHz}
- {name: Decoy symbol_rate, modulation: QPSK, symbol_rate: 1 MHz}
- {name: Decoy duration, modulation: T1, duration: 150 us}
- {name: Decoy segments, modulation: T1, segments: 6}
