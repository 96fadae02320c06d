id: naelgr_modulation_router
label: Modulation Router
category: '[NAEL]'
flags: [python]

parameters:
- {id: count, label: Routes, dtype: int, default: '1', options: ['1', '2', '3', '4'], hide: part}
- {id: labels0, label: Labels 0, dtype: string, default: 'QPSK', category: Route 0, hide: "${ 'all' if count <= 0 else 'none' }"}
- {id: min_confidence0, label: Least Confidence, dtype: real, default: '0', category: Route 0, hide: "${ 'all' if count <= 0 else 'part' }"}
- {id: frequency0, label: Frequency Range (Hz), dtype: raw, default: None, category: Route 0, hide: "${ 'all' if count <= 0 else 'part' }"}
- {id: bandwidth0, label: Bandwidth Range (Hz), dtype: raw, default: None, category: Route 0, hide: "${ 'all' if count <= 0 else 'part' }"}
- {id: duration0, label: Duration Range (s), dtype: raw, default: None, category: Route 0, hide: "${ 'all' if count <= 0 else 'part' }"}
- {id: labels1, label: Labels 1, dtype: string, default: '', category: Route 1, hide: "${ 'all' if count <= 1 else 'none' }"}
- {id: min_confidence1, label: Least Confidence, dtype: real, default: '0', category: Route 1, hide: "${ 'all' if count <= 1 else 'part' }"}
- {id: frequency1, label: Frequency Range (Hz), dtype: raw, default: None, category: Route 1, hide: "${ 'all' if count <= 1 else 'part' }"}
- {id: bandwidth1, label: Bandwidth Range (Hz), dtype: raw, default: None, category: Route 1, hide: "${ 'all' if count <= 1 else 'part' }"}
- {id: duration1, label: Duration Range (s), dtype: raw, default: None, category: Route 1, hide: "${ 'all' if count <= 1 else 'part' }"}
- {id: labels2, label: Labels 2, dtype: string, default: '', category: Route 2, hide: "${ 'all' if count <= 2 else 'none' }"}
- {id: min_confidence2, label: Least Confidence, dtype: real, default: '0', category: Route 2, hide: "${ 'all' if count <= 2 else 'part' }"}
- {id: frequency2, label: Frequency Range (Hz), dtype: raw, default: None, category: Route 2, hide: "${ 'all' if count <= 2 else 'part' }"}
- {id: bandwidth2, label: Bandwidth Range (Hz), dtype: raw, default: None, category: Route 2, hide: "${ 'all' if count <= 2 else 'part' }"}
- {id: duration2, label: Duration Range (s), dtype: raw, default: None, category: Route 2, hide: "${ 'all' if count <= 2 else 'part' }"}
- {id: labels3, label: Labels 3, dtype: string, default: '', category: Route 3, hide: "${ 'all' if count <= 3 else 'none' }"}
- {id: min_confidence3, label: Least Confidence, dtype: real, default: '0', category: Route 3, hide: "${ 'all' if count <= 3 else 'part' }"}
- {id: frequency3, label: Frequency Range (Hz), dtype: raw, default: None, category: Route 3, hide: "${ 'all' if count <= 3 else 'part' }"}
- {id: bandwidth3, label: Bandwidth Range (Hz), dtype: raw, default: None, category: Route 3, hide: "${ 'all' if count <= 3 else 'part' }"}
- {id: duration3, label: Duration Range (s), dtype: raw, default: None, category: Route 3, hide: "${ 'all' if count <= 3 else 'part' }"}

inputs:
- {domain: message, id: pdus}

outputs:
- {domain: message, id: out0, optional: true, hide: "${ count <= 0 }"}
- {domain: message, id: out1, optional: true, hide: "${ count <= 1 }"}
- {domain: message, id: out2, optional: true, hide: "${ count <= 2 }"}
- {domain: message, id: out3, optional: true, hide: "${ count <= 3 }"}
- {domain: message, id: rest, optional: true}

asserts:
- ${ 1 <= count <= 4 }
- ${ all(0 <= least <= 1 for least in (min_confidence0, min_confidence1, min_confidence2, min_confidence3)) }

templates:
  imports: from gnuradio import naelgr
  make: |-
    naelgr.modulation_router([dict(labels=${labels0}, min_confidence=${min_confidence0}, frequency=${frequency0}, bandwidth=${bandwidth0}, duration=${duration0}), dict(labels=${labels1}, min_confidence=${min_confidence1}, frequency=${frequency1}, bandwidth=${bandwidth1}, duration=${duration1}), dict(labels=${labels2}, min_confidence=${min_confidence2}, frequency=${frequency2}, bandwidth=${bandwidth2}, duration=${duration2}), dict(labels=${labels3}, min_confidence=${min_confidence3}, frequency=${frequency3}, bandwidth=${bandwidth3}, duration=${duration3})][:${count}])
  callbacks:
  - |-
    set_routes([dict(labels=${labels0}, min_confidence=${min_confidence0}, frequency=${frequency0}, bandwidth=${bandwidth0}, duration=${duration0}), dict(labels=${labels1}, min_confidence=${min_confidence1}, frequency=${frequency1}, bandwidth=${bandwidth1}, duration=${duration1}), dict(labels=${labels2}, min_confidence=${min_confidence2}, frequency=${frequency2}, bandwidth=${bandwidth2}, duration=${duration2}), dict(labels=${labels3}, min_confidence=${min_confidence3}, frequency=${frequency3}, bandwidth=${bandwidth3}, duration=${duration3})][:${count}])

documentation: |-
  Sends each PDU to the port of the first route that takes it, or else to rest.

  Input: PDUs from a classifier. Output: the same PDUs.

  A route takes the bursts that meet all its conditions.
  Labels: names separated by spaces or commas; empty takes any.
  Least Confidence: from 0 to 1.
  Frequency, Bandwidth and Duration Range: a pair such as (433e6, 434e6) or (5e-3, None). None takes any.

file_format: 1
