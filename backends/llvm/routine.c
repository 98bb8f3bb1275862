// routine.c: see routine.h. One recursive descent reads a body and builds its instructions.
#include "backends/llvm/routine.h"

#include "backends/llvm/control.h"
#include "core/support/cursor.h"

enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

typedef struct {
  emitter *e;
  const char *at;
  byte_map variables;
} reader;

static const char *read_name(emitter *e, const char **at) {
  cursor_word word = cursor_read_word(at);
  return arena_string(e->memory, word.start, word.length);
}

static void bind_names(reader *r, const char *names, llvm_values values) {
  for (size_t i = 0; i < values.count; i++) {
    if (i) cursor_expect(&names, ",");
    const char *name = read_name(r->e, &names);
    *byte_map_slot(r->e->memory, &r->variables, name, strlen(name)) = values.at[i];
  }
  assert(cursor_peek(&names) != ',');
}

// Primitives

// The exponent field, without its bias.
static LLVMValueRef exponent(emitter *e, LLVMValueRef x) {
  LLVMValueRef bits =
      row_cast(e, LLVMBitCast, row_intrinsic(e, "llvm.fabs", LLVM_VALUES(x)), e->i64);
  LLVMValueRef field =
      row_resize(e, row_binary_int(e, LLVMLShr, bits, MANTISSA_BITS), e->i32, false);
  return row_cast(e, LLVMSIToFP, row_binary_int(e, LLVMSub, field, EXPONENT_BIAS), e->f64);
}

// For an integer in the normal range. The sum has the biased exponent in its low bits.
static LLVMValueRef two_to(emitter *e, LLVMValueRef n) {
  LLVMValueRef sum = row_binary_float(e, LLVMFAdd, n, 0x1.8p52 + EXPONENT_BIAS);
  LLVMValueRef bits = row_cast(e, LLVMBitCast, sum, e->i64);
  return row_cast(e, LLVMBitCast, row_binary_int(e, LLVMShl, bits, MANTISSA_BITS), e->f64);
}

// poly(x, c0, c1, ...) is c0 + c1 x + ...
static LLVMValueRef poly(emitter *e, llvm_values x) {
  LLVMValueRef sum = x.at[x.count - 1];
  for (size_t i = x.count - 2; i > 0; i--)
    sum = row_intrinsic(e, "llvm.fma", LLVM_VALUES(sum, x.at[0], x.at[i]));
  return sum;
}

// pick(i, c0, c1, ...) is c_i. It reads no table, so the code needs no memory of its own.
static LLVMValueRef pick(emitter *e, llvm_values x) {
  LLVMValueRef chosen = x.at[1];
  for (size_t i = 2; i < x.count; i++)
    chosen = row_select(e, row_test_float(e, LLVMRealOEQ, x.at[0], (double)i - 1), x.at[i], chosen);
  return chosen;
}

static LLVMValueRef call_primitive(emitter *e, const char *name, llvm_values x) {
  static const char *const intrinsics[] = {"copysign", "fabs", "floor", "fma", "nearbyint", "sqrt"};
  for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
    if (str_equal(name, intrinsics[i]))
      return row_intrinsic(e, arena_format(e->memory, "llvm.%s", name), x);
  if (str_equal(name, "exponent")) return exponent(e, x.at[0]);
  if (str_equal(name, "two_to")) return two_to(e, x.at[0]);
  if (str_equal(name, "poly")) return poly(e, x);
  assert(str_equal(name, "pick"));
  return pick(e, x);
}

// Routines

static llvm_values read_body(reader *r);

static const routine *find_routine(const char *name) {
  for (const routine *r = math_routines; r->name; r++)
    if (str_equal(r->name, name)) return r;
  return NULL;
}

bool routine_exists(const char *name) { return find_routine(name) != NULL; }

static void define(emitter *e, const routine *source, LLVMValueRef function) {
  LLVMBasicBlockRef resume = LLVMGetInsertBlock(e->builder);
  emit_frame *outer = e->frame;
  e->frame = &(emit_frame){.function = function};
  LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->llvm, function, ""));
  reader r = {e, source->body};
  llvm_values parameters = VEC_NEW(e->memory, llvm_values, LLVMCountParams(function));
  LLVMGetParams(function, parameters.at);
  bind_names(&r, source->parameters, parameters);
  llvm_values results = read_body(&r);
  assert(results.count == 1 + source->more_results);
  if (source->more_results)
    LLVMBuildAggregateRet(e->builder, results.at, (unsigned)results.count);
  else
    LLVMBuildRet(e->builder, results.at[0]);
  e->frame = outer;
  LLVMPositionBuilderAtEnd(e->builder, resume);
}

static llvm_values call(emitter *e, const routine *source, llvm_values arguments) {
  const char *symbol = arena_format(e->memory, "math_%s", source->name);
  llvm_values results = VEC_NEW(e->memory, llvm_values, 1 + source->more_results);
  bool is_defined = LLVMGetNamedFunction(e->module, symbol) != NULL;
  LLVMTypeRef type = source->more_results ? LLVMArrayType2(e->f64, results.count) : e->f64;
  LLVMValueRef returned = results.at[0] = emit_call(e, symbol, type, arguments);
  for (unsigned i = 0; source->more_results && i < results.count; i++)
    results.at[i] = LLVMBuildExtractValue(e->builder, returned, i, "");
  if (is_defined) return results;
  LLVMSetLinkage(LLVMGetCalledValue(returned), LLVMInternalLinkage);
  define(e, source, LLVMGetCalledValue(returned));
  return results;
}

LLVMValueRef routine_call(emitter *e, const char *name, llvm_values arguments) {
  return call(e, find_routine(name), arguments).at[0];
}

// Expressions

static llvm_values read_expression(reader *r);

static llvm_values one(reader *r, LLVMValueRef value) {
  return VEC_COPY(r->e->memory, LLVM_VALUES(value));
}

static LLVMValueRef only(llvm_values values) {
  assert(values.count == 1);
  return values.at[0];
}

static llvm_values read_list(reader *r) {
  llvm_values all = {0};
  do {
    llvm_values next = read_expression(r);
    VEC_APPEND(r->e->memory, all, next);
  } while (cursor_accept(&r->at, ","));
  return all;
}

static llvm_values read_named(reader *r) {
  const char *name = read_name(r->e, &r->at);
  LLVMValueRef variable = byte_map_get(&r->variables, name, strlen(name));
  if (variable) return one(r, variable);
  const routine *known = find_routine(name);
  if (known && !known->parameters) return read_body(&(reader){r->e, known->body});
  cursor_expect(&r->at, "(");
  llvm_values arguments = read_list(r);
  cursor_expect(&r->at, ")");
  return known ? call(r->e, known, arguments) : one(r, call_primitive(r->e, name, arguments));
}

static llvm_values read_operand(reader *r) {
  if (cursor_accept(&r->at, "-"))
    return one(r, LLVMBuildFNeg(r->e->builder, only(read_operand(r)), ""));
  if (cursor_accept(&r->at, "(")) {
    llvm_values inside = read_list(r);
    cursor_expect(&r->at, ")");
    return inside;
  }
  double number;
  if (!cursor_accept_number(&r->at, &number)) return read_named(r);
  return one(r, LLVMConstReal(r->e->f64, number));
}

// A token comes before those that it starts with.
static const struct {
  const char *token;
  int precedence;
  LLVMOpcode opcode;
  LLVMRealPredicate predicate;
} operators[] = {
    {"||", 1, LLVMOr},
    {"&&", 2, LLVMAnd},
    {"==", 3, LLVMFCmp, LLVMRealOEQ},
    {"!=", 3, LLVMFCmp, LLVMRealUNE},
    {"<=", 3, LLVMFCmp, LLVMRealOLE},
    {">=", 3, LLVMFCmp, LLVMRealOGE},
    {"<", 3, LLVMFCmp, LLVMRealOLT},
    {">", 3, LLVMFCmp, LLVMRealOGT},
    {"+", 4, LLVMFAdd},
    {"-", 4, LLVMFSub},
    {"*", 5, LLVMFMul},
    {"/", 5, LLVMFDiv},
};

static llvm_values read_operations(reader *r, int above) {
  llvm_values left = read_operand(r);
  for (;;) {
    size_t i = 0;
    while (i < COUNT_OF(operators) &&
           !(operators[i].precedence > above && cursor_accept(&r->at, operators[i].token)))
      i++;
    if (i == COUNT_OF(operators)) return left;
    LLVMValueRef a = only(left), b = only(read_operations(r, operators[i].precedence));
    left.at[0] = operators[i].opcode == LLVMFCmp
                     ? LLVMBuildFCmp(r->e->builder, operators[i].predicate, a, b, "")
                     : row_binary(r->e, operators[i].opcode, a, b);
  }
}

static llvm_values read_expression(reader *r) {
  llvm_values first = read_operations(r, 0);
  if (!cursor_accept(&r->at, "?")) return first;
  control_branch branch = control_begin_if(r->e, only(first));
  control_begin_else(r->e, &branch, read_expression(r));
  cursor_expect(&r->at, ":");
  return control_end_if(r->e, &branch, read_expression(r));
}

static llvm_values read_body(reader *r) {
  while (strchr(r->at, ';')) {
    const char *names = r->at;
    r->at = strchr(names, '=') + 1;
    bind_names(r, names, read_expression(r));
    cursor_expect(&r->at, ";");
  }
  llvm_values results = read_list(r);
  assert(!*r->at);
  return results;
}
