# The NAEL paper's size and schedule: `naelgr train --recipe paper --device cuda`.
# The paper's layer table is not available, so the blocks are chosen to match its costs.
seed: 0
model:
  classes: [LFM, Costas, Barker, Frank, P1, P2, P3, P4, T1, T2, T3, T4, CW, NLFM, TriLFM, unknown]
  image: {size: 256, sigma: 10, margin: 1.5}
  layout:  # an FE block is [output channels, expansion, repeats, stride]
    sc_channels: 32
    prn_early: [[16, 1, 1, 1], [24, 6, 2, 2], [32, 6, 3, 2], [64, 6, 4, 2], [96, 6, 3, 1]]
    prn_late: [[160, 6, 3, 2], [320, 6, 1, 1]]
    prn_ce_channels: 1024
    arn_early: [[128, 8, 3, 1], [192, 8, 3, 2]]
    arn_late: [[384, 7, 1, 2]]
    arn_ce_channels: 1536
prn: {examples: 60000, steps: 187500, batch: 32, learning_rate: 0.001}
nan: {examples: 60000, steps: 4000, batch: 256, learning_rate: 0.001, weight_decay: 0.1}
arn: {examples: 60000, steps: 187500, batch: 32, learning_rate: 0.001}
