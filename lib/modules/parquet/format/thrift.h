/* Thrift's compact protocol, in which the footer and the page headers are written.
 *
 *     for (pq_field field = {0}; pq_next_field(in, &field);)
 *         if (field.id == 3) rows = pq_read_count(in, field); else pq_skip(in, field);
 *
 * A field of another type than the one asked for spoils the input. */
#ifndef PQ_THRIFT_H
#define PQ_THRIFT_H

#include "bytes.h"

typedef enum pq_wire {
    PQ_WIRE_STOP,
    PQ_WIRE_TRUE,
    PQ_WIRE_FALSE,
    PQ_WIRE_I8,
    PQ_WIRE_I16,
    PQ_WIRE_I32,
    PQ_WIRE_I64,
    PQ_WIRE_DOUBLE,
    PQ_WIRE_BINARY,
    PQ_WIRE_LIST,
    PQ_WIRE_SET,
    PQ_WIRE_MAP,
    PQ_WIRE_STRUCT,
} pq_wire;

typedef struct pq_field {
    uint16_t id;
    pq_wire wire;
} pq_field;

/** Returns false at the end of the struct. */
bool pq_next_field(pq_bytes *in, pq_field *field);
void pq_skip(pq_bytes *in, pq_field field);

/** An integer of any width, or a boolean as 0 or 1. */
int64_t pq_read_integer(pq_bytes *in, pq_field field);
/** An integer that may not be negative. */
uint64_t pq_read_count(pq_bytes *in, pq_field field);
pq_bytes pq_read_binary(pq_bytes *in, pq_field field);
/** Gives what pq_next_field() starts from, to read the fields of a struct. */
pq_field pq_read_struct(pq_bytes *in, pq_field field);
/** The length of a list of structs, which is never more than the bytes that are left. */
size_t pq_read_structs(pq_bytes *in, pq_field field);

/** A struct that is being written. Its fields must come in the order of their ids. */
typedef struct pq_struct {
    weir_buffer *out;
    int last_id;
} pq_struct;

void pq_write_integer(pq_struct *to, int id, pq_wire wire, int64_t integer);
void pq_write_boolean(pq_struct *to, int id, bool truth);
void pq_write_binary(pq_struct *to, int id, const void *bytes, size_t size);
/** The caller then adds the items, each struct as (pq_struct){out}. */
void pq_write_list(pq_struct *to, int id, pq_wire items, size_t count);
pq_struct pq_write_struct(pq_struct *to, int id);
void pq_end_struct(pq_struct *to);
/** A struct with no fields, as most members of unions are. */
void pq_write_empty(pq_struct *to, int id);

#endif
