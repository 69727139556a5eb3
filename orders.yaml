source: {csv: orders.csv}
targets:
  - sqlite: {path: shop.db, table: orders, mode: replace}
  - sqlite: {path: shop.db, table: invoices, mode: replace}
    steps: [select: [id]]
