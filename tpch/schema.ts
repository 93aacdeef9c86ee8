import { join } from "node:path";
import { BIGINT, DATE, decimal, type Field, INT, type SqlType, STRING, typeName } from "../src/data/types.js";

const MONEY = decimal(15, 2);

function fields(types: Readonly<Record<string, SqlType>>): readonly Field[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

export const SCHEMA = {
  region: fields({ r_regionkey: BIGINT, r_name: STRING, r_comment: STRING }),
  nation: fields({ n_nationkey: BIGINT, n_name: STRING, n_regionkey: BIGINT, n_comment: STRING }),
  supplier: fields({
    s_suppkey: BIGINT,
    s_name: STRING,
    s_address: STRING,
    s_nationkey: BIGINT,
    s_phone: STRING,
    s_acctbal: MONEY,
    s_comment: STRING,
  }),
  customer: fields({
    c_custkey: BIGINT,
    c_name: STRING,
    c_address: STRING,
    c_nationkey: BIGINT,
    c_phone: STRING,
    c_acctbal: MONEY,
    c_mktsegment: STRING,
    c_comment: STRING,
  }),
  part: fields({
    p_partkey: BIGINT,
    p_name: STRING,
    p_mfgr: STRING,
    p_brand: STRING,
    p_type: STRING,
    p_size: INT,
    p_container: STRING,
    p_retailprice: MONEY,
    p_comment: STRING,
  }),
  partsupp: fields({
    ps_partkey: BIGINT,
    ps_suppkey: BIGINT,
    ps_availqty: INT,
    ps_supplycost: MONEY,
    ps_comment: STRING,
  }),
  orders: fields({
    o_orderkey: BIGINT,
    o_custkey: BIGINT,
    o_orderstatus: STRING,
    o_totalprice: MONEY,
    o_orderdate: DATE,
    o_orderpriority: STRING,
    o_clerk: STRING,
    o_shippriority: INT,
    o_comment: STRING,
  }),
  lineitem: fields({
    l_orderkey: BIGINT,
    l_partkey: BIGINT,
    l_suppkey: BIGINT,
    l_linenumber: INT,
    l_quantity: MONEY,
    l_extendedprice: MONEY,
    l_discount: MONEY,
    l_tax: MONEY,
    l_returnflag: STRING,
    l_linestatus: STRING,
    l_shipdate: DATE,
    l_commitdate: DATE,
    l_receiptdate: DATE,
    l_shipinstruct: STRING,
    l_shipmode: STRING,
    l_comment: STRING,
  }),
};

export type TableName = keyof typeof SCHEMA;

export const TABLE_NAMES = Object.keys(SCHEMA) as readonly TableName[];

/** Declares each table over its Parquet file in a directory. */
export function fileTableDefinitions(directory: string): string {
  return TABLE_NAMES.map((table) => {
    const path = join(directory, `${table}.parquet`).replaceAll("'", "''");
    const options = `'connector' = 'filesystem', 'format' = 'parquet', 'path' = '${path}'`;
    return `CREATE TABLE ${table} (${columnDefinitions(table)}) WITH (${options});\n`;
  }).join("");
}

/** What goes between the brackets of a CREATE TABLE. */
export function columnDefinitions(table: TableName): string {
  return SCHEMA[table].map(({ name, type }) => `${name} ${typeName(type)} NOT NULL`).join(", ");
}
