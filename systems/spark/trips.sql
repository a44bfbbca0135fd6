-- Made-up bicycle trips between stations. Every answer is ordered, and no sum is of floating-point numbers.

CREATE TABLE stations USING parquet OPTIONS (compression 'zstd') AS
SELECT
    id AS station,
    sha1(cast(id AS STRING)) AS label,
    concat('district ', id % 12) AS district
FROM range(2000);

CREATE TABLE trips USING parquet AS
SELECT
    id AS trip,
    pmod(hash(id, 'from'), 2000) AS origin,
    pmod(hash(id, 'to'), 2000) AS destination,
    timestamp_seconds(1700000000 + id * 61) AS started,
    cast(pmod(hash(id, 'fare'), 2500) / 100 AS DECIMAL(8, 2)) AS fare
FROM range(0, 500000, 1, 4);

SELECT
    date_format(started, 'yyyy-MM') AS period,
    count(DISTINCT origin, destination) AS routes,
    sum(fare) AS income
FROM trips
GROUP BY period
ORDER BY period;

SELECT /*+ MERGE(stations) */
    stations.district,
    max(stations.label) AS last_label,
    sum(trips.fare) AS income
FROM trips
INNER JOIN stations ON trips.origin = stations.station
GROUP BY stations.district
ORDER BY stations.district;

SELECT /*+ BROADCAST(stations) */
    stations.district,
    dayofweek(trips.started) AS weekday,
    count(*) AS arrivals
FROM trips
INNER JOIN stations ON trips.destination = stations.station
WHERE stations.label RLIKE '^[0-7].*a'
GROUP BY CUBE (stations.district, weekday)
ORDER BY stations.district, weekday;

WITH changes AS (
    SELECT fare - lag(fare) OVER (PARTITION BY origin ORDER BY trip) AS difference
    FROM trips
)

SELECT
    count(difference) AS pairs,
    sum(abs(difference)) AS total
FROM changes;
