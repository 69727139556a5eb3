# The work of bench/sql/round_trips.c, for the sql target.
params: {url: "postgresql://localhost/bench", input: sales.csv}
source: {csv: {path: "${input}"}}
target:
  sql:
    dsn: "${url}"
    initialize: CREATE TABLE sale (id bigint, sku text, quantity integer)
    queries: |
      INSERT INTO sale VALUES ($log->{id}, $log->{sku}, $log->{quantity})
