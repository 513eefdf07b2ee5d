#needs precise
$F op_fma($F a, $F b, $F c) { return fma(a, b, c); }
