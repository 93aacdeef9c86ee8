/** The numbers in Arrow's Message.fbs and Schema.fbs that frames use. Tables are given as their fields' positions. */

export const CONTINUATION = 0xffffffff;
export const METADATA_V5 = 4;

export const MESSAGE = { headerType: 1, header: 2, bodyLength: 3 } as const;
export const HEADER = { schema: 1, dictionaryBatch: 2, recordBatch: 3 } as const;
export const SCHEMA = { fields: 1 } as const;
export const FIELD = { typeId: 2, type: 3, dictionary: 4, children: 5 } as const;
export const DICTIONARY_ENCODING = { id: 0, indexType: 1 } as const;
export const DICTIONARY_BATCH = { data: 1 } as const;
export const RECORD_BATCH = { length: 0, nodes: 1, buffers: 2 } as const;

export const TYPE = { int: 2, floatingPoint: 3, binary: 4, decimal: 7, list: 12, struct: 13 } as const;
export const PRECISION = { single: 1, double: 2 } as const;
