-- A load that stopped after two of the rows that aggregate made of a.csv and b.csv.
CREATE TABLE t (n INTEGER);
INSERT INTO t VALUES (1), (2);

INSERT INTO weir_progress VALUES
    (5749299391443626344, 0, 1, 6241483397862253530, 'FOLDER/a.csv
FOLDER/b.csv
', 't
', 8551535807745618219, 16, 6, 2, 8326555948462401576, 0, 5895972383441250601, '', NULL);
