-- What job.yaml left after four records, of which the third was refused. The test fills in `paths`.
CREATE TABLE t (n INTEGER PRIMARY KEY);
INSERT INTO t VALUES (1), (2), (3);

CREATE TABLE weir_progress (
    load_id BIGINT NOT NULL, entry BIGINT NOT NULL, version INTEGER NOT NULL,
    job BIGINT, paths TEXT, targets TEXT, content BIGINT, content_size BIGINT,
    records BIGINT NOT NULL, part BIGINT NOT NULL, consumed BIGINT, finished INTEGER,
    stamp BIGINT, memory TEXT, reason TEXT,
    PRIMARY KEY (load_id, entry));
INSERT INTO weir_progress VALUES
    (-2601547105895209634, 0, 1, -8152739381873775157, NULL, 't
', 8606334920253654439, 14, 4, 1, 666752436204270057, 0, 6622250978720764661, '', NULL),
    (-2601547105895209634, 1, 1, NULL, NULL, NULL, NULL, NULL, 3, 1, NULL, NULL, NULL, NULL,
     'UNIQUE constraint failed: t.n');
