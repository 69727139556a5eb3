params: {input: orders.csv, out: out}
source: {csv: {path: "${input}"}}
target: {memory: {name: orders, key: id}}
---
source: {csv: {path: "${input}"}}
steps:
  - lookup: {from: orders, take: {other_sku: sku, other_price: price}}
target: {csv: {path: "${out}"}}
