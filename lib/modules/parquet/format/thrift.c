#include "thrift.h"

enum { MOST_DEPTH = 32, LONG_LIST = 15 };

bool pq_next_field(pq_bytes *in, pq_field *field)
{
    uint64_t head = pq_take_number(in, 1);

    if (head == PQ_WIRE_STOP)
        return false;
    field->wire = (pq_wire)(head & 15);
    field->id = (uint16_t)(head >> 4 != 0 ? field->id + (head >> 4) : (uint64_t)pq_take_zigzag(in));
    return !in->bad;
}

static size_t read_list_head(pq_bytes *in, pq_wire *items)
{
    uint64_t head = pq_take_number(in, 1);
    uint64_t count = head >> 4 == LONG_LIST ? pq_take_varint(in) : head >> 4;

    *items = (pq_wire)(head & 15);
    if (count > pq_left(in))
        pq_spoil(in);
    return in->bad ? 0 : count;
}

static void skip_value(pq_bytes *in, pq_wire wire, int depth);

/* A boolean field is all in its header, but a boolean item has a byte. */
static void skip_item(pq_bytes *in, pq_wire wire, int depth)
{
    skip_value(in, wire == PQ_WIRE_TRUE || wire == PQ_WIRE_FALSE ? PQ_WIRE_I8 : wire, depth);
}

static void skip_map(pq_bytes *in, int depth)
{
    uint64_t count = pq_take_varint(in), wires = count > 0 ? pq_take_number(in, 1) : 0;

    for (; count > 0 && !in->bad; count--) {
        skip_item(in, (pq_wire)(wires >> 4), depth);
        skip_item(in, (pq_wire)(wires & 15), depth);
    }
}

static void skip_value(pq_bytes *in, pq_wire wire, int depth)
{
    pq_wire items;

    switch (depth < MOST_DEPTH ? wire : PQ_WIRE_STOP) {
    case PQ_WIRE_TRUE:
    case PQ_WIRE_FALSE:
        break;
    case PQ_WIRE_I8:
        pq_take(in, 1);
        break;
    case PQ_WIRE_I16:
    case PQ_WIRE_I32:
    case PQ_WIRE_I64:
        pq_take_varint(in);
        break;
    case PQ_WIRE_DOUBLE:
        pq_take(in, sizeof(double));
        break;
    case PQ_WIRE_BINARY:
        pq_take(in, pq_take_varint(in));
        break;
    case PQ_WIRE_LIST:
    case PQ_WIRE_SET:
        for (size_t count = read_list_head(in, &items); count > 0 && !in->bad; count--)
            skip_item(in, items, depth + 1);
        break;
    case PQ_WIRE_MAP:
        skip_map(in, depth + 1);
        break;
    case PQ_WIRE_STRUCT:
        for (pq_field field = {0}; pq_next_field(in, &field);)
            skip_value(in, field.wire, depth + 1);
        break;
    default:
        pq_spoil(in);
    }
}

void pq_skip(pq_bytes *in, pq_field field)
{
    skip_value(in, field.wire, 0);
}

static void expect(pq_bytes *in, bool holds)
{
    if (!holds)
        pq_spoil(in);
}

int64_t pq_read_integer(pq_bytes *in, pq_field field)
{
    if (field.wire == PQ_WIRE_TRUE || field.wire == PQ_WIRE_FALSE)
        return field.wire == PQ_WIRE_TRUE;
    if (field.wire == PQ_WIRE_I8)
        return (int64_t)(pq_take_number(in, 1) ^ 0x80) - 0x80;
    expect(in, field.wire >= PQ_WIRE_I16 && field.wire <= PQ_WIRE_I64);
    return pq_take_zigzag(in);
}

uint64_t pq_read_count(pq_bytes *in, pq_field field)
{
    int64_t integer = pq_read_integer(in, field);

    expect(in, integer >= 0);
    return in->bad ? 0 : (uint64_t)integer;
}

pq_bytes pq_read_binary(pq_bytes *in, pq_field field)
{
    expect(in, field.wire == PQ_WIRE_BINARY);
    return pq_take(in, pq_take_varint(in));
}

pq_field pq_read_struct(pq_bytes *in, pq_field field)
{
    expect(in, field.wire == PQ_WIRE_STRUCT);
    return (pq_field){0};
}

size_t pq_read_structs(pq_bytes *in, pq_field field)
{
    pq_wire items;

    expect(in, field.wire == PQ_WIRE_LIST);
    size_t count = read_list_head(in, &items);
    expect(in, count == 0 || items == PQ_WIRE_STRUCT);
    return in->bad ? 0 : count;
}

/* No struct of Parquet's has a gap between ids that would need the long form. */
static void write_head(pq_struct *to, int id, pq_wire wire)
{
    pq_put_number(to->out, (uint64_t)(id - to->last_id) << 4 | wire, 1);
    to->last_id = id;
}

void pq_write_integer(pq_struct *to, int id, pq_wire wire, int64_t integer)
{
    write_head(to, id, wire);
    if (wire == PQ_WIRE_I8)
        pq_put_number(to->out, (uint64_t)integer, 1);
    else
        pq_put_zigzag(to->out, integer);
}

void pq_write_boolean(pq_struct *to, int id, bool truth)
{
    write_head(to, id, truth ? PQ_WIRE_TRUE : PQ_WIRE_FALSE);
}

void pq_write_binary(pq_struct *to, int id, const void *bytes, size_t size)
{
    write_head(to, id, PQ_WIRE_BINARY);
    pq_put_varint(to->out, size);
    weir_buffer_append(to->out, bytes, size);
}

void pq_write_list(pq_struct *to, int id, pq_wire items, size_t count)
{
    write_head(to, id, PQ_WIRE_LIST);
    pq_put_number(to->out, pq_min(count, LONG_LIST) << 4 | items, 1);
    if (count >= LONG_LIST)
        pq_put_varint(to->out, count);
}

pq_struct pq_write_struct(pq_struct *to, int id)
{
    write_head(to, id, PQ_WIRE_STRUCT);
    return (pq_struct){to->out, 0};
}

void pq_end_struct(pq_struct *to)
{
    pq_put_number(to->out, PQ_WIRE_STOP, 1);
}

void pq_write_empty(pq_struct *to, int id)
{
    pq_struct empty = pq_write_struct(to, id);

    pq_end_struct(&empty);
}
