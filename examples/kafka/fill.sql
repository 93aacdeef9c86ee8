-- Writes 200 made-up orders a second to the topic `orders`, until it is stopped.
CREATE TABLE made_up (
  product INT,
  quantity INT,
  placed AS LOCALTIMESTAMP
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '200',
  'fields.product.min' = '1',
  'fields.product.max' = '3',
  'fields.quantity.min' = '1',
  'fields.quantity.max' = '10'
);

CREATE TABLE orders (
  product STRING,
  quantity INT,
  placed TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '127.0.0.1:9092',
  'properties.allow.auto.create.topics' = 'true',
  'format' = 'json',
  'sink.partitioner' = 'round-robin'
);

INSERT INTO orders
SELECT CASE product WHEN 1 THEN 'tea' WHEN 2 THEN 'coffee' ELSE 'cocoa' END, quantity, placed
FROM made_up;
