-- Adds up the orders of each product for every five seconds of event time.
-- Kill it whenever you like and run it again: consumers see each result once.
SET 'execution.checkpointing.dir' = 'checkpoints';
SET 'execution.checkpointing.interval' = '1 s';

CREATE TABLE orders (
  product STRING,
  quantity INT,
  placed TIMESTAMP(3),
  WATERMARK FOR placed AS placed - INTERVAL '2' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '127.0.0.1:9092',
  'properties.allow.auto.create.topics' = 'true',
  'format' = 'json'
);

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
  'format' = 'json',
  'sink.delivery-guarantee' = 'exactly-once'
);

INSERT INTO sales
SELECT window_end, product, COUNT(*), SUM(quantity)
FROM TUMBLE(TABLE orders, DESCRIPTOR(placed), INTERVAL '5' SECOND)
GROUP BY window_start, window_end, product;
