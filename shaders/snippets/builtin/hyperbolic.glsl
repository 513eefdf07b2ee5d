$F op_sinh($F a) { return sinh(a); }
$F op_cosh($F a) { return cosh(a); }
$F op_tanh($F a) { return tanh(a); }
$F op_asinh($F a) { return asinh(a); }
$F op_acosh($F a) { return acosh(a); }
$F op_atanh($F a) { return atanh(a); }
