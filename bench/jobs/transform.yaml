params: {input: orders.csv, out: out}
source: {csv: {path: "${input}", types: {quantity: integer, price: decimal}}}
steps:
  - filter: r.status ~= "cancelled"
  - set: {total: r.quantity * r.price, country: upper(r.country)}
  - select: [id, ordered_at, customer, country, total, note]
target: {csv: {path: "${out}"}}
