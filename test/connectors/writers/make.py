"""Writes the Parquet files of this folder: `pip install pyarrow pyspark`, then `python make.py pyarrow spark`.

Every file holds the same rows, which ../parquet-writers.test.ts computes again. Spark needs Java 17.
"""
import os
import shutil
import sys
import tempfile
import time
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).parent
ROWS = 60


def row(i):
    sign = -1 if i % 2 else 1
    moment = datetime(1969, 12, 1) + timedelta(days=i, microseconds=i * 1_000_001)
    values = {
        "flag": i % 3 == 0,
        "tiny": sign * i,
        "big": sign * (2**62 + i),
        "ratio": sign * i / 4,
        "word": "é" * (i % 4) + str(i % 5),
        "d9": Decimal(f"{sign * (9999900 + i)}.25"),
        "d18": Decimal(f"{sign * (99999999999900 + i)}.0625"),
        "d22": Decimal(f"{sign * i}.50"),
        "d38": Decimal(f"{sign * (10**27 + i)}.0123456789"),
        "born": date(1969, 12, 1) + timedelta(days=i),
        "wall": moment,
        "instant": moment.replace(tzinfo=timezone.utc),
        "items": [None if k == 1 else i + k for k in range(i % 4)],
        "grid": [None if k == 2 else list(range(k)) for k in range(i % 5)],
        "tags": {f"k{k}": None if k == 1 else i for k in range(i % 3)},
        "place": {"city": None if i % 2 else f"c{i}", "codes": [f"z{k}" for k in range(i % 3)]},
        "parts": [None if k == 1 else {"n": k, "price": Decimal(f"{i}.75")} for k in range(i % 4)],
    }
    return {"id": i, **{name: None if (i + at) % 7 == 0 else value for at, (name, value) in enumerate(values.items())}}


def with_pyarrow():
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema({
        "id": pa.int32(), "flag": pa.bool_(), "tiny": pa.int8(), "big": pa.int64(), "ratio": pa.float64(),
        "word": pa.string(), "d9": pa.decimal128(9, 2), "d18": pa.decimal128(18, 4), "d22": pa.decimal128(22, 2),
        "d38": pa.decimal128(38, 10), "born": pa.date32(), "wall": pa.timestamp("us"),
        "instant": pa.timestamp("us", "UTC"), "items": pa.list_(pa.int32()), "grid": pa.list_(pa.list_(pa.int32())),
        "tags": pa.map_(pa.string(), pa.int32()),
        "place": pa.struct({"city": pa.string(), "codes": pa.list_(pa.string())}),
        "parts": pa.list_(pa.struct({"n": pa.int32(), "price": pa.decimal128(5, 2)})),
    })
    table = pa.Table.from_pylist([row(i) for i in range(ROWS)], schema)
    deltas = {"id": "DELTA_BINARY_PACKED", "big": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY",
              "d38": "DELTA_BYTE_ARRAY", "place.city": "DELTA_LENGTH_BYTE_ARRAY", "flag": "RLE",
              "ratio": "BYTE_STREAM_SPLIT", "d22": "BYTE_STREAM_SPLIT", "tiny": "BYTE_STREAM_SPLIT"}
    files = {
        "snappy": {},
        "gzip-int96": dict(compression="gzip", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False),
        "zstd-v2-integer-decimals": dict(compression="zstd", data_page_version="2.0", store_decimal_as_integer=True),
        "brotli-v2-deltas": dict(compression="brotli", data_page_version="2.0", use_dictionary=False,
                                 column_encoding=deltas),
        "lz4-small-pages": dict(compression="lz4", data_page_size=1, write_batch_size=16, row_group_size=40),
        "uncompressed-plain": dict(compression="none", use_dictionary=False),
    }
    for name, options in files.items():
        pq.write_table(table, HERE / f"pyarrow-{name}.parquet", store_schema=False, **options)


def with_spark():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC", PYSPARK_PYTHON=sys.executable)
    time.tzset()
    from pyspark.sql import SparkSession

    schema = """id INT, flag BOOLEAN, tiny TINYINT, big BIGINT, ratio DOUBLE, word STRING, d9 DECIMAL(9, 2),
        d18 DECIMAL(18, 4), d22 DECIMAL(22, 2), d38 DECIMAL(38, 10), born DATE, wall TIMESTAMP_NTZ, instant TIMESTAMP,
        items ARRAY<INT>, grid ARRAY<ARRAY<INT>>, tags MAP<STRING, INT>,
        place STRUCT<city: STRING, codes: ARRAY<STRING>>, parts ARRAY<STRUCT<n: INT, price: DECIMAL(5, 2)>>"""
    v2 = {"parquet.writer.version": "v2"}
    files = {
        "snappy-int96": ("INT96", False, {"compression": "snappy"}),
        "gzip-legacy": ("INT96", True, {"compression": "gzip"}),
        "zstd-v2": ("TIMESTAMP_MICROS", False, {"compression": "zstd", **v2}),
        "lz4-hadoop": ("TIMESTAMP_MICROS", False, {"compression": "lz4"}),
        "lz4-raw-v2-legacy": ("INT96", True, {"compression": "lz4_raw", "parquet.enable.dictionary": "false", **v2}),
    }
    with tempfile.TemporaryDirectory() as scratch:
        spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
                 .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
                 .config("spark.sql.session.timeZone", "UTC").config("spark.sql.warehouse.dir", scratch).getOrCreate())
        try:
            frame = spark.createDataFrame([row(i) for i in range(ROWS)], schema).coalesce(1).cache()
            for name, (timestamps, legacy, options) in files.items():
                spark.conf.set("spark.sql.parquet.outputTimestampType", timestamps)
                spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
                frame.write.options(**options).parquet(f"{scratch}/{name}")
                shutil.copy(next(Path(scratch, name).glob("part-*.parquet")), HERE / f"spark-{name}.parquet")
        finally:
            spark.stop()


for writer in sys.argv[1:]:
    {"pyarrow": with_pyarrow, "spark": with_spark}[writer]()
