// literal.c: arrays as text on the command line.
#include "driver/data/literal.h"
#include "test/unit/support/fixture.h"

// The value as it prints, or why it is refused.
static const char *reprint(const char *type, const char *elements) {
  fixture *f = fixture_create();
  host_tensor declared, tensor;
  if (!literal_parse_type(type, strlen(type), &declared)) return "no type";
  int_span shape = {declared.shape, declared.rank};
  ck_assert_int_eq(tensor_create(&f->diag, declared.type, shape, &tensor), KILN_OK);
  strbuf text = {0};
  if (literal_parse_elements(&f->diag, NULL, elements, &tensor) == KILN_OK)
    literal_print(&tensor, SIZE_MAX, &text);
  else
    strbuf_puts(&text, fixture_error(f));
  tensor_destroy(&tensor);
  return strbuf_finish(&text, &f->memory);
}

START_TEST(malformed_types_are_refused) {
  const char *types[] = {"",      "2x",  "2f32", "x2xf32", "?xf32", "-1xf32",
                         "2xi65", "2xi", "i0",   "uf32",   "f8",    "99999999999999999999xf32"};
  for (size_t i = 0; i < COUNT_OF(types); i++) ck_assert_str_eq(reprint(types[i], ""), "no type");
}
END_TEST

START_TEST(one_element_stands_for_all_and_none_for_zeros) {
  ck_assert_str_eq(reprint("2x1x2xi8", "7"), "2x1x2xi8=[[7 7]][[7 7]]");
  ck_assert_str_eq(reprint("2xf16", ""), "2xf16=0 0");
  ck_assert_str_eq(reprint("3x0xf32", "1"), "3x0xf32=");
}
END_TEST

START_TEST(floats_print_with_the_fewest_digits) {
  ck_assert_str_eq(reprint("6xf32", "0.1 100 -0 1e-45 3.4028235e38 16777217"),
                   "6xf32=0.1 100 -0 1e-45 3.4028235e+38 16777216");
  ck_assert_str_eq(reprint("f64", "0.30000000000000004"), "f64=0.30000000000000004");
  ck_assert_str_eq(reprint("6xf64", "0.1 1e5 1.5e8 1e10 1e-5 5e-324"),
                   "6xf64=0.1 100000 150000000 1e+10 1e-05 5e-324");
  ck_assert_str_eq(reprint("3xbf16", "0.1 -inf NaN"), "3xbf16=0.1 -inf nan");
}
END_TEST

START_TEST(integers_may_be_signed_or_unsigned_but_must_fit) {
  ck_assert_str_eq(reprint("4xi8", "-128, 255, 0x10, 010"), "4xi8=-128 -1 16 10");
  ck_assert_str_eq(reprint("i64", "-9223372036854775808"), "i64=-9223372036854775808");
  ck_assert_str_eq(reprint("i8", "256"), "'256' does not fit in i8");
  ck_assert_str_eq(reprint("i8", "-129"), "'-129' does not fit in i8");
  ck_assert_str_eq(reprint("i64", "18446744073709551616"),
                   "'18446744073709551616' does not fit in i64");
  ck_assert_str_eq(reprint("i32", "1.5"), "'1.5' is not an integer of type i32");
  ck_assert_str_eq(reprint("i32", "--1"), "'--1' is not an integer of type i32");
}
END_TEST

START_TEST(a_float_that_would_become_infinite_is_refused) {
  ck_assert_str_eq(reprint("f16", "70000"), "'70000' does not fit in f16");
  ck_assert_str_eq(reprint("f32", "1e39"), "'1e39' does not fit in f32");
}
END_TEST

START_TEST(brackets_must_agree_with_the_shape) {
  ck_assert_str_eq(reprint("2x3xi8", "[1 2 3 4 5 6]"), "2x3xi8=[1 2 3][4 5 6]");
  ck_assert_str_eq(reprint("2x3xi8", "[1 2][3 4][5 6]"),
                   "the brackets do not hold rows of 3 elements");
}
END_TEST
