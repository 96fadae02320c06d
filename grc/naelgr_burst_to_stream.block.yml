id: naelgr_burst_to_stream
label: Burst to Stream
category: '[NAEL]'
flags: [python]

parameters:
- {id: samples_per_symbol, label: Samples a Symbol, dtype: real, default: '4', hide: "${ 'all' if sample_rate else 'none' }"}
- {id: sample_rate, label: Fixed Rate (S/s), dtype: real, default: '0', hide: "${ 'none' if sample_rate else 'part' }"}
- {id: normalize, label: Unit Power, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['Yes', 'No'], hide: part}
- {id: gap, label: Gap (samples), dtype: int, default: '512', hide: part}

inputs:
- {domain: message, id: pdus}

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ 1 <= samples_per_symbol <= 1000 }
- ${ sample_rate >= 0 }
- ${ 0 <= gap <= 1048576 }

templates:
  imports: from gnuradio import naelgr
  make: naelgr.burst_to_stream(${samples_per_symbol}, sample_rate=${sample_rate}, normalize=${normalize}, gap=${gap})

documentation: |-
  Feeds bursts of any length to a stock demodulator, and drops none.

  Input: PDUs, usually from a Modulation Router.

  Output: their samples, one burst after another. Each starts with a new_burst tag that holds its record, and a packet_len tag.

  Samples a Symbol: for bursts with a symbol rate. Others keep their own rate.
  Fixed Rate: if above 0, the rate of every burst. Use it for AM, FM, OFDM and LoRa.
  Unit Power: scale each burst to a power of 1.
  Gap: zeros after each burst, which push its end through the filters downstream.

file_format: 1
