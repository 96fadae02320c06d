seed: 0
model:
  classes: [4ASK, BPSK, QPSK, 8PSK, 16QAM, 32QAM, 64QAM, 128QAM]
  width: 4
scfnet: {examples: 400, steps: 60, batch: 16, learning_rate: 0.01}
