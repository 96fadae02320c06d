- name: Scissors
  modulation: Crossed sweeps
