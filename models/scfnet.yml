# The recipe of the shipped SCFNet: `naelgr train --recipe scfnet`.
seed: 0
model:
  classes: [4ASK, BPSK, QPSK, 8PSK, 16QAM, 32QAM, 64QAM, 128QAM]
  width: 32
scfnet: {examples: 120000, steps: 8000, batch: 64, learning_rate: 0.003, weight_decay: 0.05}
