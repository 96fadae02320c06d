seed: 1
prn: {examples: 2000, steps: 500, batch: 32, learning_rate: 0.005}
nan: {examples: 600, steps: 60, batch: 64, learning_rate: 0.001}
arn: {examples: 1200, steps: 300, batch: 32, learning_rate: 0.005}
