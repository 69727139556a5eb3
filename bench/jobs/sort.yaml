params: {input: orders.csv, out: out}
source: {csv: {path: "${input}", types: {price: decimal}}}
steps:
  - sort: [sku, price]
target: {csv: {path: "${out}"}}
