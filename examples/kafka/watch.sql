-- A live summary of the topic `sales`. `repeats` counts results that came twice, and stays at 0.
CREATE TABLE sales (
  window_end TIMESTAMP(3),
  product STRING,
  orders BIGINT,
  quantity INT
) WITH (
  'connector' = 'kafka',
  'topic' = 'sales',
  'properties.bootstrap.servers' = '127.0.0.1:9092',
  'properties.allow.auto.create.topics' = 'true',
  'format' = 'json'
);

SELECT
  product,
  MAX(window_end) AS up_to,
  SUM(orders) AS orders,
  SUM(quantity) AS quantity,
  COUNT(*) - COUNT(DISTINCT window_end) AS repeats
FROM sales
GROUP BY product;
