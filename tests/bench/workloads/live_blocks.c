// Builds a binary tree of about COUNT blocks by recursion and frees it, ROUNDS times.
// Usage: live_blocks COUNT ROUNDS
#include "workload.h"

typedef struct Node {
    struct Node *left, *right;
} Node;

MEASURED Node *build(long count) {
    if (count == 0)
        return NULL;
    Node *node = malloc(sizeof *node);
    node->left = build(count / 2);
    node->right = build(count - 1 - count / 2);
    return node;
}

MEASURED void destroy(Node *node) {
    if (!node)
        return;
    destroy(node->left);
    destroy(node->right);
    free(node);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
        destroy(build(strtol(argv[1], NULL, 10)));
    return 0;
}
