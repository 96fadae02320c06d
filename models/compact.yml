# The recipe of the shipped ensemble: `naelgr train --recipe compact`.
seed: 0
model:
  classes: [LFM, Costas, Barker, Frank, P1, P2, P3, P4, T1, T2, T3, T4, CW, NLFM, TriLFM, unknown]
  image: {size: 64, sigma: 10, margin: 1.5}
  layout:  # an FE block is [output channels, expansion, repeats, stride]
    sc_channels: 16
    prn_early: [[24, 2, 2, 2]]
    prn_late: [[48, 3, 3, 2]]
    prn_ce_channels: 128
    arn_early: [[48, 6, 2, 2]]
    arn_late: [[96, 4, 3, 2]]
    arn_ce_channels: 256
prn: {examples: 650000, steps: 48000, batch: 64, learning_rate: 0.005}
nan: {examples: 120000, steps: 2000, batch: 256, learning_rate: 0.001, weight_decay: 0.1}
arn: {examples: 350000, steps: 10000, batch: 64, learning_rate: 0.003, weight_decay: 0.05}
