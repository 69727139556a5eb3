/* The numbers that the format's specification, parquet.thrift, gives to things. */
#ifndef PQ_NUMBERS_H
#define PQ_NUMBERS_H

#define PQ_MAGIC "PAR1"
#define PQ_ENCRYPTED_MAGIC "PARE"
enum { PQ_MAGIC_SIZE = 4 };

typedef enum pq_physical {
    PQ_NO_PHYSICAL = -1,
    PQ_BIT,
    PQ_INT32,
    PQ_INT64,
    PQ_INT96,
    PQ_FLOAT32,
    PQ_FLOAT64,
    PQ_BYTE_ARRAY,
    PQ_FIXED_ARRAY,
} pq_physical;

enum { PQ_REQUIRED, PQ_OPTIONAL, PQ_REPEATED };

/* The members of the union LogicalType. */
enum {
    PQ_LOGICAL_STRING = 1,
    PQ_LOGICAL_MAP,
    PQ_LOGICAL_LIST,
    PQ_LOGICAL_ENUM,
    PQ_LOGICAL_DECIMAL,
    PQ_LOGICAL_DATE,
    PQ_LOGICAL_TIME,
    PQ_LOGICAL_TIMESTAMP,
    PQ_LOGICAL_INTEGER = 10,
    PQ_LOGICAL_NULL,
    PQ_LOGICAL_JSON,
    PQ_LOGICAL_BSON,
    PQ_LOGICAL_UUID,
    PQ_LOGICAL_FLOAT16,
};

/* Of the older ConvertedType. The rest of it is in the table of types. */
enum { PQ_NOT_CONVERTED = -1, PQ_CONVERTED_MAP = 1, PQ_CONVERTED_PAIRS, PQ_CONVERTED_LIST };

enum { PQ_DATA_PAGE, PQ_INDEX_PAGE, PQ_DICTIONARY_PAGE, PQ_DATA_PAGE_V2 };

typedef enum pq_encoding {
    PQ_PLAIN,
    PQ_PLAIN_DICTIONARY = 2,
    PQ_RLE,
    PQ_BIT_PACKED,
    PQ_DELTA_BINARY_PACKED,
    PQ_DELTA_LENGTH_BYTE_ARRAY,
    PQ_DELTA_BYTE_ARRAY,
    PQ_RLE_DICTIONARY,
    PQ_BYTE_STREAM_SPLIT,
} pq_encoding;

typedef enum pq_codec {
    PQ_UNCOMPRESSED,
    PQ_SNAPPY,
    PQ_GZIP,
    PQ_LZO,
    PQ_BROTLI,
    PQ_OLD_LZ4,
    PQ_ZSTD,
    PQ_LZ4_RAW,
} pq_codec;

#endif
