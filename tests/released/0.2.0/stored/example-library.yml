# Invented emitters that match the scene of `naelgr demo`. docs/emitters.md gives the format.
- name: Harbour Watch
  modulation: LFM
  frequency: -1.9 to -1.75 MHz
  sweep: 700 kHz ± 5%
  duration: 300 to 330 us
  pri: 24 ms

- name: Grasshopper
  modulation: Costas
  hop_spacing: 650 to 720 kHz

- name: Old Faithful
  modulation: Barker
  code_length: 7
  pri_kind: fixed

- name: Whisper Mk 2
  notes: Switches between two codes.
  modulation: [P3, P4]
  code_length: 36
  frequency: 0.5 to 2 MHz
