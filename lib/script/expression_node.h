/* The inside of an expression tree, for the files that build, type and evaluate one. */
#ifndef WEIR_SCRIPT_EXPRESSION_NODE_H
#define WEIR_SCRIPT_EXPRESSION_NODE_H

#include "expression_tree.h"

#include <weir/pattern.h>

#define OPERATIONS(X)       \
    X(CONSTANT, "constant") \
    X(COLUMN, "column")     \
    X(RESULT, "result")     \
    X(AND, "and")           \
    X(OR, "or")             \
    X(NOT, "not")           \
    X(EQUAL, "==")          \
    X(UNEQUAL, "~=")        \
    X(LESS, "<")            \
    X(AT_MOST, "<=")        \
    X(GREATER, ">")         \
    X(AT_LEAST, ">=")       \
    X(ADD, "+")             \
    X(SUBTRACT, "-")        \
    X(MULTIPLY, "*")        \
    X(JOIN, "..")           \
    X(UPPER, "upper")       \
    X(LOWER, "lower")       \
    X(TRIM, "trim")         \
    X(MATCH, "match")

#define AS_NAME(name, spelling) name,
typedef enum operation { OPERATIONS(AS_NAME) OPERATION_COUNT } operation;

typedef struct node {
    operation operation;
    struct node *left, *right;
    weir_value value;
    weir_value exact; /* a float constant as the decimal that it stands for beside one, or null */
    weir_column column;
    weir_pattern *pattern;
    char bytes[];
} node;

/* This also bounds the depth of recursion. */
enum { MAX_NODES = 128 };

struct weir__tree {
    node *root;
    node *nodes[MAX_NODES];
    int count;
};

static inline bool is_exact(unsigned type)
{
    return type == WEIR_INTEGER || type == WEIR_DECIMAL;
}

#endif
