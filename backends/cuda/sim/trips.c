// trips.c: see trips.h. A loop is a header and what reaches one of its back edges without passing
// it. A cycle with several entries has no header, and gets no numbers.
#include "backends/cuda/sim/trips.h"

typedef struct node node;
typedef VEC(node *) nodes;
struct node {
  block_trip numbered;
  LLVMBasicBlockRef block;
  nodes predecessors, latches;
  unsigned next_successor;
  bool is_seen, is_on_path;
  const node *reached_from; // The header whose loop was last looked for here.
};

static node *node_of(const ptr_map *map, LLVMBasicBlockRef block) {
  return ptr_map_get(map, block);
}

// Finds the edges, depth first. Returns the blocks in postorder.
static nodes explore(arena *memory, const ptr_map *map, node *entry) {
  nodes path = {0}, order = {0};
  VEC_PUSH(memory, path, entry);
  while (path.count) {
    node *n = path.at[path.count - 1];
    n->is_seen = n->is_on_path = true;
    LLVMValueRef end = LLVMGetBasicBlockTerminator(n->block);
    if (n->next_successor == LLVMGetNumSuccessors(end)) {
      n->is_on_path = false;
      path.count--;
      VEC_PUSH(memory, order, n);
      continue;
    }
    node *next = node_of(map, LLVMGetSuccessor(end, n->next_successor++));
    VEC_PUSH(memory, next->predecessors, n);
    if (next->is_on_path) VEC_PUSH(memory, next->latches, n);
    if (!next->is_seen) VEC_PUSH(memory, path, next);
  }
  return order;
}

// Empty if the cycle can be entered past the header.
static nodes body_of(arena *memory, node *header) {
  nodes body = {0};
  VEC_PUSH(memory, body, header);
  header->reached_from = header;
  for (size_t i = 0; i < body.count; i++) {
    nodes before = i ? body.at[i]->predecessors : header->latches;
    if (!before.count) return (nodes){0};
    for (size_t k = 0; k < before.count; k++) {
      if (before.at[k]->reached_from == header) continue;
      before.at[k]->reached_from = header;
      VEC_PUSH(memory, body, before.at[k]);
    }
  }
  return body;
}

// The header still has the number of the loop around it, from which its own start far apart.
static LLVMValueRef count_trips(LLVMBuilderRef builder, const node *header) {
  LLVMValueRef outer = header->numbered.trip;
  LLVMTypeRef type = LLVMTypeOf(outer);
  LLVMPositionBuilder(builder, header->block, LLVMGetFirstInstruction(header->block));
  LLVMValueRef trip = LLVMBuildPhi(builder, type, "trip");
  ptr_map incoming = {0}; // A block with several edges to the header must give one value.
  arena memory = {0};
  for (size_t i = 0; i < header->predecessors.count; i++) {
    node *from = header->predecessors.at[i];
    LLVMValueRef next = ptr_map_get(&incoming, from);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from->block));
    if (!next)
      next = from->reached_from == header
                 ? LLVMBuildAdd(builder, trip, LLVMConstInt(type, 1, false), "")
                 : LLVMBuildMul(builder, outer, LLVMConstInt(type, 0x9e3779b97f4a7c15, false), "");
    ptr_map_put(&memory, &incoming, from, next);
    LLVMAddIncoming(trip, &next, &from->block, 1);
  }
  arena_destroy(&memory);
  return trip;
}

ptr_map trips_number(arena *memory, LLVMBuilderRef builder, LLVMValueRef function) {
  LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  ptr_map map = {0};
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b)) {
    node n = {{LLVMConstInt(i64, 1, false)}, b};
    ptr_map_put(memory, &map, b, arena_copy(memory, &n, 1, sizeof n));
  }
  nodes order = explore(memory, &map, node_of(&map, LLVMGetEntryBasicBlock(function)));
  for (size_t i = order.count; i--;) { // Outer loops first.
    node *header = order.at[i];
    nodes body = body_of(memory, header);
    if (!body.count) continue;
    block_trip numbered = {count_trips(builder, header), header->numbered.depth + 1};
    for (size_t k = 0; k < body.count; k++) body.at[k]->numbered = numbered;
  }
  return map;
}
