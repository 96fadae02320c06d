# The schedule of `naelgr train --fine-tune`. With no `model`, the starting model's is kept.
seed: 1
prn: {examples: 25000, steps: 1500, batch: 64, learning_rate: 0.0007}
nan: {examples: 25000, steps: 600, batch: 256, learning_rate: 0.001, weight_decay: 0.1}
arn: {examples: 15000, steps: 500, batch: 64, learning_rate: 0.0007, weight_decay: 0.05}
