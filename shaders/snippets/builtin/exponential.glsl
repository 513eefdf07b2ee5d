$F op_exp($F a) { return exp(a); }
$F op_exp2($F a) { return exp2(a); }
$F op_log($F a) { return log(a); }
$F op_log2($F a) { return log2(a); }
$F op_sqrt($F a) { return sqrt(a); }
$F op_inversesqrt($F a) { return inversesqrt(a); }
$F op_reciprocal($F a) { return $F(1.0) / a; }
$F op_pow($F a, $F b) { return pow(a, b); }
