seed: 0
model:
  classes: [LFM, Costas, Barker, CW, unknown]
  image: {size: 64, sigma: 10, margin: 1.5}
  layout:
    sc_channels: 8
    prn_early: [[12, 2, 1, 2]]
    prn_late: [[16, 2, 1, 2]]
    prn_ce_channels: 32
    arn_early: [[16, 2, 1, 2]]
    arn_late: [[24, 2, 1, 2]]
    arn_ce_channels: 32
prn: {examples: 2000, steps: 500, batch: 32, learning_rate: 0.01}
nan: {examples: 300, steps: 30, batch: 64, learning_rate: 0.001}
arn: {examples: 1000, steps: 200, batch: 32, learning_rate: 0.01}
