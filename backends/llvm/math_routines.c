// math_routines.c: the C library's math functions in f64, within the bounds of docs/numbers.md.
// A name with `_low` is what rounding has left out of the one without. Polynomials are Taylor
// series, but for that of `erfc`. Special values follow Annex F of the C standard.
#include "backends/llvm/routine.h"

// clang-format off
const routine math_routines[] = {
    {"ln2", NULL, "0x1.62e42fefa39efp-1"},
    {"ln2_low", NULL, "0x1.abc9e3b39803fp-56"},
    {"log2e", NULL, "0x1.71547652b82fep0"},
    {"half_pi", NULL, "0x1.921fb54442d18p0"},
    {"half_pi_low", NULL, "0x1.1a62633145c07p-54"},
    {"half_pi_lower", NULL, "-0x1.f1976b7ed8fbcp-110"},

    // Exact sums and products, as a rounded value and the rest.
    {"sum", "a, b", "s = a + b; c = s - a; s, (a - (s - c)) + (b - c)", 1},
    {"product", "a, b", "p = a * b; p, fma(a, b, -p)", 1},
    // x * 2^n for |n| <= 2044, or 2046 upwards. It rounds once if x is near 1.
    {"scale", "x, n", "h = floor(n / 2); x * two_to(h) * two_to(n - h)"},
    {"logb", "x", "fabs(x) < 0x1p-1022 ? exponent(x * 0x1p54) - 54 : exponent(x)"},
    {"clamp", "x, low, high", "x < low ? low : x > high ? high : x"},
    // For a function that is x near 0. Keeps denormals and -0.
    {"unless_tiny", "y, x", "fabs(x) < 0x1p-54 ? x : y"},

    // Exponentials. e^(x + low) is 2^n * (1 + r + tail).
    {"split_exp", "x, low",
     "n = nearbyint(x * log2e); r, r_low = sum(fma(n, -ln2, x), fma(n, -ln2_low, low));"
     "p = poly(r, 1/2, 1/6, 1/24, 1/120, 1/720, 1/5040, 1/40320, 1/362880, 1/3628800, 1/39916800,"
     "         1/479001600, 1/6227020800);"
     "n, r, fma(r * r, p, fma(r_low, r, r_low))", 2},
    // e^(x + low) * 2^shift
    {"scaled_exp", "x, low, shift",
     "n, r, tail = split_exp(clamp(x, -800, 800), fabs(x) < 800 ? low : 0);"
     "y, y_low = sum(1, r); scale(y + (y_low + tail), n + shift)"},
    {"exp", "x", "scaled_exp(x, 0, 0)"},
    {"exp2", "x",
     "x = clamp(x, -1100, 1100); n = nearbyint(x); p, p_low = product(x - n, ln2);"
     "scaled_exp(p, fma(x - n, ln2_low, p_low), n)"},
    // Works with half the value, since 2^n can overflow where the result does not.
    {"expm1", "x",
     "n, r, tail = split_exp(clamp(x, -60, 710), 0); s = two_to(n - 1);"
     "y, y_low = sum(s - 1/2, s * r); unless_tiny(2 * (y + fma(s, tail, y_low)), x)"},
    {"sinh", "x",
     "a = fabs(x); t = expm1(a);"
     "copysign(a < 22 ? (t + t / (t + 1)) / 2 : scaled_exp(a, 0, -1), x)"},
    {"cosh", "x", "h = scaled_exp(fabs(x), 0, -1); h + 0.25 / h"},
    {"tanh", "x", "t = expm1(2 * clamp(fabs(x), 0, 20)); copysign(t / (t + 2), x)"},

    // Logarithms. That of a positive and finite x, to 64 bits, as n ln 2 + 2 atanh s.
    {"split_log", "x",
     "n = logb(x); m = scale(x, -n); n, m = m > 1.4142 ? (n + 1, m / 2) : (n, m);"
     "d, d_low = sum(m, 1); s = (m - 1) / d; s_low = (fma(-s, d, m - 1) - s * d_low) / d;"
     "q, q_low = product(s, s); c, c_low = product(q, s);"
     "c_low = c_low + q_low * s + 3 * q * s_low;"
     "t, t_low = product(c, 2/3); t_low = t_low + c * (0x1p-53 / 3) + c_low * (2/3);"
     "rest = c * q * poly(q, 2/5, 2/7, 2/9, 2/11, 2/13, 2/15, 2/17, 2/19, 2/21, 2/23, 2/25);"
     "a, a_low = sum(2 * s, t); b, b_low = product(n, ln2); y, y_low = sum(b, a);"
     "sum(y, y_low + a_low + fma(n, ln2_low, b_low) + 2 * s_low + t_low + rest)", 1},
    {"unless_special_log", "y, x", "x == 0 ? -inf : x < 0 ? nan : x < inf ? y : x"},
    {"scaled_log", "x, factor, factor_low",
     "y, low = split_log(x);"
     "unless_special_log(fma(y, factor, fma(y, factor_low, low * factor)), x)"},
    {"log", "x", "y, low = split_log(x); unless_special_log(y, x)"},
    {"log2", "x", "scaled_log(x, log2e, 0x1.777d0ffda0d24p-56)"},
    {"log10", "x", "scaled_log(x, 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)"},
    {"log1p", "x",
     "u, u_low = sum(1, x); y, low = split_log(u);"
     "unless_tiny(unless_special_log(y + (low + u_low / u), u), x)"},
    {"asinh", "x",
     "a = fabs(x);"
     "copysign(a > 0x1p28 ? log(a) + ln2 : log1p(a + a * a / (1 + sqrt(fma(a, a, 1)))), x)"},
    {"acosh", "x",
     "t = x - 1; x < 1 ? nan : x > 0x1p28 ? log(x) + ln2 : log1p(t + sqrt(fma(t, t, 2 * t)))"},
    {"atanh", "x", "a = fabs(x); copysign(log1p(2 * a / (1 - a)) / 2, x)"},

    // Powers. Before its last rounding each is within half an ULP, so exact results come out exact.
    {"positive_pow", "a, y",
     "l, l_low = split_log(a); p, p_low = product(y, l); scaled_exp(p, fma(y, l_low, p_low), 0)"},
    {"pow", "x, y",
     "a = fabs(x); is_whole = floor(y) == y;"
     "size = a == 1 ? 1 : a == 0 ? (y < 0 ? inf : 0) : a == inf ? (y < 0 ? 0 : inf)"
     "     : positive_pow(a, y);"
     "x == 1 || y == 0 ? 1 : x != x || y != y ? nan"
     ": is_whole ? (floor(y / 2) != y / 2 ? copysign(size, x) : size)"
     ": x < 0 && a < inf ? nan : size"},
    {"halley_cbrt", "y, m", "c = y * y * y; y * (c + 2 * m) / (2 * c + m)"},
    {"cbrt", "x",
     "a = fabs(x); n = floor(logb(a) / 3); m = scale(a, -3 * n);"
     "y = halley_cbrt(halley_cbrt(poly(m, 0.7, 0.3, -0.0175), m), m);"
     "q, q_low = product(y, y); y = y - fma(q_low, y, fma(q, y, -m)) / (3 * q);"
     "a > 0 && a < inf ? copysign(y * two_to(n), x) : x"},

    // Each step takes away a multiple of b that is short enough for the rest to be exact.
    {"reduce_by", "a, b",
     "d = scale(b, clamp(logb(a) - logb(b) - 51, 0, 2046)); r = fma(-floor(a / d), d, a);"
     "r = r < 0 ? r + d : r; r < b ? r : reduce_by(r, b)"},
    {"fmod", "x, y",
     "a = fabs(x); b = fabs(y); a < b ? x : a < inf && b > 0 ? copysign(reduce_by(a, b), x) : nan"},

    // Sines. x is n * pi/2 + r + r_low, with |r| about pi/4 at most and n known modulo 4.
    {"near_quadrant", "x",
     "n = nearbyint(x / half_pi); p, p_low = product(n, half_pi_low);"
     "r, r_low = sum(fma(n, -half_pi, x), -p); n, sum(r, r_low - fma(n, half_pi_lower, p_low))", 2},
    // The digits of 2/pi, 48 bits at a time.
    {"digit", "i",
     "pick(i, 0xa2f9836e4e44, 0x1529fc2757d1, 0xf534ddc0db62, 0x95993c439041, 0xfe5163abdebb,"
     "     0xc561b7246e3a, 0x424dd2e00649, 0x2eea09d1921c, 0xfe1deb1cb129, 0xa73ee88235f5,"
     "     0x2ebb4484e99c, 0x7026b45f7e41, 0x3991d6398353, 0x39f49c845f8b, 0xbdf9283b1ff8,"
     "     0x97ffde05980f, 0xef2f118b5a0a, 0x6d1f6d367ecf, 0x27cb09b74f46, 0x3f669e5fea2d,"
     "     0x7527bac7ebe5, 0xf17b3d0739f7, 0x8a5292ea6bfb, 0x5fb11f8d5d08, 0x56033046fc7b)"},
    {"modulo_4", "x", "fma(nearbyint(x / 4), -4, x)"},
    // a + b + c is a number in triple precision.
    {"add_modulo_4", "a, b, c, x", "a, t = sum(a, modulo_4(x)); b, t = sum(b, t); a, b, c + t", 2},
    {"add_digit", "a, b, c, z, i",
     "p, p_low = product(z, digit(i));"
     "add_modulo_4(add_modulo_4(a, b, c, p), p_low), z * 0x1p-48, i + 1", 4},
    // Payne and Hanek's method: the digits before the ith add only multiples of 4 to x * 2/pi.
    {"far_quadrant", "x",
     "i = clamp(floor((exponent(x) - 54) / 48), 0, 20);"
     "z = x * two_to(-48 * (i + 1));"
     "a, b, c, z, i = add_digit(add_digit(add_digit(add_digit(add_digit(0, 0, 0, z, i)))));"
     "n = nearbyint(a); f, f_low = sum(a - n, b); f, f_low = sum(f, f_low + c);"
     "r, r_low = product(f, half_pi); n, sum(r, r_low + fma(f, half_pi_low, f_low * half_pi))", 2},
    // n from -2 to 2, and the sine and cosine of the rest. An infinity turns into NaN on the way.
    {"split_sine", "x",
     "n, r, r_low = fabs(x) < 0x1p30 ? near_quadrant(x) : far_quadrant(x); q = r * r;"
     "s = poly(q, -1/6, 1/120, -1/5040, 1/362880, -1/39916800, 1/6227020800, -1/1307674368000,"
     "         1/355687428096000);"
     "c = poly(q, -1/2, 1/24, -1/720, 1/40320, -1/3628800, 1/479001600, -1/87178291200,"
     "         1/20922789888000);"
     "modulo_4(n), r + fma(r * q, s, r_low * (1 - q / 2)), 1 + fma(q, c, -r * r_low)", 2},
    {"sin", "x", "n, s, c = split_sine(x); unless_tiny(n == 0 ? s : fabs(n) == 1 ? n * c : -s, x)"},
    {"cos", "x", "n, s, c = split_sine(x); n == 0 ? c : fabs(n) == 1 ? -n * s : -c"},
    {"tan", "x", "n, s, c = split_sine(x); unless_tiny(fabs(n) == 1 ? -c / s : s / c, x)"},

    // Angles, as k * pi/4 + v.
    {"atan2", "y, x",
     "a = fabs(x); b = fabs(y); t = a == b ? (a == 0 ? 0 : 1) : b > a ? a / b : b / a;"
     "k, u = t > 0.4143 ? (1, (t - 1) / (t + 1)) : (0, t); q = u * u;"
     "v = fma(u * q, poly(q, -1/3, 1/5, -1/7, 1/9, -1/11, 1/13, -1/15, 1/17, -1/19, 1/21, -1/23,"
     "                    1/25, -1/27, 1/29, -1/31, 1/33, -1/35, 1/37, -1/39), u);"
     "k, v = b > a ? (2 - k, -v) : (k, v); k, v = copysign(1, x) < 0 ? (4 - k, -v) : (k, v);"
     "copysign(fma(k, half_pi / 2, fma(k, half_pi_low / 2, v)), y)"},
    {"atan", "x", "atan2(x, 1)"},
    {"asin", "x", "atan2(x, sqrt(fma(-x, x, 1)))"},
    {"acos", "x", "atan2(sqrt(fma(-x, x, 1)), x)"},

    // The error function, for |x| <= 1/2.
    {"near_erf", "x",
     "q = x * x; k = 0x1.20dd750429b6dp0;"
     "p = poly(q, -1/3, 1/10, -1/42, 1/216, -1/1320, 1/9360, -1/75600, 1/685440, -1/6894720,"
     "         1/76204800, -1/918086400, 1/11975040000);"
     "fma(x, k, x * fma(k * q, p, 0x1.1ae3a914fed8p-56))"},
    // From 1/2 up. A Chebyshev fit of (1 + 2a) e^(a^2) erfc(a) up to 28, with an error of 2^-57.
    {"far_erfc", "a",
     "a = clamp(a, 0, 28); q, q_low = product(a, a);"
     "p = poly((a - 4) / (a + 4), 1.2329951186255526, -0.13962111684056253, 0.015379652102619027,"
     "  0.06809705425469494, -0.1010390660362538, 0.09373283499828214, -0.06633036581360555,"
     "  0.037167515538282146, -0.01619773403828792, 0.005031969974725037, -0.0007577734485056846,"
     "  -0.00019925670836010736, 0.00015062249433361486, -2.4399002070862282e-05,"
     "  -1.122473002540328e-05, 5.708684150696443e-06, 2.9955417605594876e-07,"
     "  -8.226169320934454e-07, 6.702795786189209e-08, 1.0572478567275407e-07,"
     "  -1.2225375502504604e-08, -1.0491530749751888e-08);"
     "scaled_exp(-q, -q_low, 0) * (p / fma(2, a, 1))"},
    {"erf", "x", "copysign(fabs(x) < 1/2 ? near_erf(x) : 1 - far_erfc(fabs(x)), x)"},
    {"erfc", "x", "y = far_erfc(fabs(x)); fabs(x) < 1/2 ? 1 - near_erf(x) : x < 0 ? 2 - y : y"},
    {NULL},
};
// clang-format on
