-- A load that has followed app.log.1 and app.log.2 for two records each.
CREATE TABLE t (n INTEGER);
INSERT INTO t VALUES (1), (2), (3), (4);

INSERT INTO weir_progress VALUES
    (3387561388630263165, 0, 1, -7079673639390987590, 'FOLDER/app.log.1
FOLDER/app.log.2
', 't
', 2067757473135323665, 4, 4, 1, -610901995478041229, 1, -7841353989701756369, '', NULL);
