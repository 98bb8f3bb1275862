// print_op.c: writes ops and regions, and names their values.
// Names depend only on the order and kinds of the ops printed, never on ids or on the names that
// were read, so equal functions print alike and printing is a fixed point. Takes linear time.
#include "core/text/printer.h"

ir_context *print_context(printer *p) { return p->ctx; }

static void set_name(printer *p, const ir_value *value, const char *name) {
  ptr_map_put(&p->memory, &p->names, value, name);
}

// `%stem`, or `%stem_N` while that is in scope already.
static const char *stem_name(printer *p, const char *stem) {
  void **slot = byte_map_slot(&p->memory, &p->scope.stems, stem, strlen(stem));
  if (!*slot) *slot = ARENA_NEW(&p->memory, size_t);
  size_t *in_scope = *slot;
  VEC_PUSH(&p->memory, p->taken_stems, in_scope);
  size_t number = (*in_scope)++;
  return number ? arena_format(&p->memory, "%%%s_%zu", stem, number)
                : arena_format(&p->memory, "%%%s", stem);
}

// As `stem_name`, or the next number for an empty stem, unless the hooks choose.
static const char *value_name(printer *p, const ir_value *value, const char *stem) {
  const text_hooks *hooks = p->options.hooks;
  if (hooks) return arena_format(&p->memory, "%%%s", hooks->name(hooks->user, value, stem));
  return *stem ? stem_name(p, stem) : arena_format(&p->memory, "%%%zu", p->scope.next_number++);
}

static void release_stems(printer *p, size_t keep) {
  while (p->taken_stems.count > keep) --*p->taken_stems.at[--p->taken_stems.count];
}

static const char *constant_stem(printer *p, const ir_attr *value) {
  if (!value || value->kind != IR_ATTR_SCALAR || ir_holds_floats(value->type)) return "cst";
  if (ir_holds_bools(value->type)) return value->bits ? "true" : "false";
  int64_t number = ir_attr_int_value(value);
  if (ir_is_index(value->type)) return arena_format(&p->memory, "c%" PRId64, number);
  return arena_format(&p->memory, "c%" PRId64 "_i%u", number, value->type->scalar.width);
}

static void print_results(printer *p, const ir_op *op) {
  size_t count = op->results.count;
  if (!count) return;
  const char *stem = ir_is(op, IR_ARITH_CONSTANT) ? constant_stem(p, ir_op_attr(op, "value")) : "";
  const char *name = value_name(p, ir_result(op), stem);
  for (size_t i = 0; i < count; i++)
    set_name(p, op->results.at[i], count == 1 ? name : arena_format(&p->memory, "%s#%zu", name, i));
  print(p, count == 1 ? "%s = " : "%s:%d = ", name, (int64_t)count);
}

// NULL for an argument that has no role to be named for. The op need not be valid.
static const char *argument_stem(const ir_op *op, const ir_value *arg) {
  if (ir_has_trait(op, IR_TRAIT_LOOP))
    return arg->index + op->results.count < arg->block->args.count ? "i" : "acc";
  const ir_attr *segments = ir_op_attr(op, IR_SEGMENTS);
  if (!ir_has_trait(op, IR_TRAIT_STRUCTURED) || !segments || segments->kind != IR_ATTR_INTS ||
      !segments->ints.count)
    return NULL;
  return (int64_t)arg->index < segments->ints.at[0] ? "in" : "out";
}

static void name_arguments(printer *p, const ir_op *op) {
  for (size_t r = 0; r < op->regions.count; r++) {
    ir_values args = op->regions.at[r]->args;
    for (size_t i = 0; i < args.count; i++) {
      const char *stem = argument_stem(op, args.at[i]);
      set_name(p, args.at[i],
               stem && ir_has_trait(op, IR_TRAIT_LOOP) ? value_name(p, args.at[i], stem)
               : stem ? stem_name(p, stem)
                      : arena_format(&p->memory, "%%arg%zu", p->scope.next_argument++));
    }
  }
}

static void print_value(printer *p, const ir_value *value) {
  const char *name = ptr_map_get(&p->names, value);
  if (!name) {
    name = arena_format(&p->memory, "%%v%zu", p->next_made_up++);
    set_name(p, value, name);
  }
  strbuf_puts(p->out, name);
}

static void print_values(printer *p, ir_values values, bool as_types) {
  for (size_t i = 0; i < values.count; i++) {
    if (i) print(p, ", ");
    if (as_types)
      printer_type(p, values.at[i]->type);
    else
      print_value(p, values.at[i]);
  }
}

static void print_quoted(printer *p, const char *text) { printer_string(p, text, strlen(text)); }

static void print_conversion(printer *p, char conversion, va_list *arguments) {
  switch (conversion) {
  case 's': strbuf_puts(p->out, va_arg(*arguments, const char *)); break;
  case 'd': strbuf_printf(p->out, "%" PRId64, va_arg(*arguments, int64_t)); break;
  case 'v': print_value(p, va_arg(*arguments, const ir_value *)); break;
  case 'V':
  case 'Y': print_values(p, va_arg(*arguments, ir_values), conversion == 'Y'); break;
  case 't': printer_type(p, va_arg(*arguments, const ir_type *)); break;
  case 'T': printer_types(p, va_arg(*arguments, ir_types)); break;
  case 'a': printer_attr(p, va_arg(*arguments, const ir_attr *)); break;
  case 'I': print_mixed(p, "[", "]", va_arg(*arguments, int_span), (ir_values){0}); break;
  case '@': printer_symbol(p, va_arg(*arguments, const char *)); break;
  default: assert(conversion == 'q'); print_quoted(p, va_arg(*arguments, const char *));
  }
}

void print(printer *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (;;) {
    size_t plain = strcspn(format, "%");
    strbuf_append(p->out, format, plain);
    if (!format[plain]) break;
    print_conversion(p, format[plain + 1], &arguments);
    format += plain + 2;
  }
  va_end(arguments);
}

void print_mixed(printer *p, const char *open, const char *close, int_span statics,
                 ir_values dynamics) {
  strbuf_puts(p->out, open);
  for (size_t i = 0, next = 0; i < statics.count; i++) {
    if (i) print(p, ", ");
    if (statics.at[i] == IR_DYNAMIC && next < dynamics.count)
      print_value(p, dynamics.at[next++]);
    else
      print(p, "%d", statics.at[i]);
  }
  strbuf_puts(p->out, close);
}

void print_attr_dict(printer *p, const ir_op *op, const char *hidden) {
  printer_entries(p, op->attrs, hidden, " ");
}

void print_attr_dict_with_keyword(printer *p, const ir_op *op, const char *hidden) {
  printer_entries(p, op->attrs, hidden, " attributes ");
}

void print_signature(printer *p, const ir_op *op) {
  print(p, " : (%Y) -> ", op->operands);
  print_result_types(p, ir_value_types(p->ctx, op->results));
}

static void print_newline(printer *p) {
  strbuf_putc(p->out, '\n');
  for (size_t i = 0; i < p->indent; i++) strbuf_append(p->out, "  ", 2);
}

static void print_block_label(printer *p, const ir_block *block) {
  print_newline(p);
  print(p, "^bb0");
  for (size_t i = 0; i < block->args.count; i++)
    print(p, i ? ", %v: %t" : "(%v: %t", block->args.at[i], block->args.at[i]->type);
  print(p, block->args.count ? "):" : ":");
}

static bool is_empty_terminator(const ir_op *op) {
  if (!ir_has_trait(op, IR_TRAIT_TERMINATOR) || op->operands.count || op->attrs->entries.count)
    return false;
  return !op->regions.count || !ir_body(op)->first;
}

static void print_op(printer *p, const ir_op *op);

// In the generic form a region with no label and no ops has no block, which these two must have.
enum { PRINT_EMPTY_BLOCK = PRINT_OMIT_EMPTY_TERMINATOR << 1 };
static bool may_have_empty_block(const ir_op *op) {
  return ir_is(op, IR_MODULE) || ir_is(op, IR_SCF_IN_PARALLEL);
}

void print_region(printer *p, const ir_block *block, unsigned flags) {
  print(p, "{");
  if (((flags & PRINT_BLOCK_ARGS) && block->args.count) ||
      ((flags & PRINT_EMPTY_BLOCK) && !block->first))
    print_block_label(p, block);
  size_t outer_stems = p->taken_stems.count;
  p->indent++;
  IR_FOR_OPS (op, block) {
    if ((flags & PRINT_OMIT_EMPTY_TERMINATOR) && is_empty_terminator(op)) continue;
    print_newline(p);
    print_op(p, op);
  }
  p->indent--;
  release_stems(p, outer_stems);
  print_newline(p);
  print(p, "}");
}

// Properties go in the attribute dictionary, where MLIR accepts them too.
static void print_generic_form(printer *p, const ir_op *op, const ir_op_def *def) {
  const op_syntax *syntax = def->syntax;
  print(p, "%q(%V)", def->name, op->operands);
  for (size_t i = 0; i < op->regions.count; i++) {
    print(p, i ? ", " : " (");
    print_region(p, op->regions.at[i],
                 PRINT_BLOCK_ARGS | (may_have_empty_block(op) ? PRINT_EMPTY_BLOCK : 0));
  }
  if (op->regions.count) print(p, ")");
  printer_entries(p,
                  syntax && syntax->generic_attrs ? syntax->generic_attrs(p->ctx, op) : op->attrs,
                  NULL, " ");
  print_signature(p, op);
}

static bool has_custom_form(printer *p, const ir_op *op) {
  const op_syntax *syntax = op->def->syntax;
  if (p->options.generic || ir_has_trait(op, IR_TRAIT_GENERIC_FORM)) return false;
  return syntax && syntax->print;
}

// Without the dialect, where that is the default one.
static const char *short_name(const ir_op *op) {
  bool in_func = ir_is(ir_parent(op), IR_FUNC_FUNC);
  if (ir_is(op, IR_MODULE) || (in_func && (ir_is(op, IR_FUNC_RETURN) || ir_is(op, IR_FUNC_CALL))))
    return strchr(op->def->name, '.') + 1;
  return op->def->name;
}

static const ir_op_def *printed_def(printer *p, const ir_op *op) {
  const op_syntax *syntax = op->def->syntax;
  const ir_op_def *other = syntax && syntax->printed_as ? syntax->printed_as(p->ctx, op) : NULL;
  return other ? other : op->def;
}

static void print_location(printer *p, const location *loc) {
  if (loc && loc->origin) loc = loc->origin;
  if (loc && loc->file)
    print(p, " loc(%q:%d:%d)", loc->file->name, (int64_t)loc->line, (int64_t)loc->column);
  else
    print(p, " loc(unknown)");
}

static void print_op(printer *p, const ir_op *op) {
  arena_mark mark = arena_save(p->ctx->scratch);
  size_t start = p->out->length;
  print_results(p, op);
  name_scope outer = p->scope;
  size_t outer_stems = p->taken_stems.count;
  if (ir_has_trait(op, IR_TRAIT_ISOLATED)) p->scope = (name_scope){0};
  name_arguments(p, op);

  const ir_op_def *def = printed_def(p, op);
  if (has_custom_form(p, op)) {
    strbuf_puts(p->out, def == op->def ? short_name(op) : def->name);
    def->syntax->print(p, op);
  } else {
    print_generic_form(p, op, def);
  }
  if (p->options.locations) print_location(p, op->loc);
  if (p->options.hooks) p->options.hooks->printed(p->options.hooks->user, op, start);

  release_stems(p, outer_stems);
  if (ir_has_trait(op, IR_TRAIT_ISOLATED)) p->scope = outer;
  arena_restore(p->ctx->scratch, mark);
}

void text_print(ir_context *ctx, const ir_op *op, const text_options *options, strbuf *out) {
  printer p = {ctx, out, options ? *options : (text_options){0}};
  print_op(&p, op);
  strbuf_putc(out, '\n');
  arena_destroy(&p.memory);
}
