- name: Harbour radar
  modulation: [LFM, NLFM]
  frequency: 9.3 to 9.5 GHz
  duration: 12 us ± 10%
  pri: [0.9 ms, 1.1 ms]
  pri_kind: fixed
  notes: Any text.
